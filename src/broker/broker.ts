import type { ZodType } from "zod";
import type { Catalog } from "../catalog/catalog.js";
import { readAddedHosts, readClient, readSettings } from "../core/client-files.js";
import { hasCode, MooringError } from "../core/errors.js";
import { findFolders } from "../core/folders.js";
import type { Settings } from "../core/settings.js";
import type { Client } from "../core/thread.js";
import type { Link, LinkOptions, TransportChoice } from "../hosts/link.js";

export interface BrokerOptions {
  sshConfig?: string;
  transport?: TransportChoice;
  connectTimeoutMs?: number;
  /** Whether a login may prompt on the terminal. */
  interactive?: boolean;
  trace?(line: string): void;
  /** Receives warnings, and whatever else the user must see. */
  notify?(line: string): void;
}

/** A run that is about to start. */
export interface PendingLaunch {
  host: string;
  sandbox: string | null;
  directory: string;
  harness: string;
  runId: string;
  restricted: boolean;
}

/** What the use cases of this folder share: who the client is, its settings and catalog, and one link to each host. */
export class Broker {
  readonly folders = findFolders();
  /** Lets a layer above add to a run's environment. `abandon` is called if the run does not start. */
  beforeLaunch?: (
    launch: PendingLaunch,
  ) => Promise<{ env: Record<string, string>; abandon(): Promise<void> } | undefined>;
  /** Turn off while something else owns the terminal: later logins then neither prompt nor print. */
  mayUseTerminal = true;
  /** How often `replaceCatalog` has done so. */
  catalogsReplaced = 0;
  private onLogin = (): void => {};
  /** Resolves just after the first login. Code loaded before then holds the login up; later, the host is busy anyway. */
  readonly loggedIn = new Promise<void>((resolve) => {
    this.onLogin = resolve;
  });
  private readonly links = new Map<string, { link: Promise<Link>; login: AbortController }>();
  private knownClient?: Client;
  private knownSettings?: Promise<Settings>;
  private openCatalog?: Promise<Catalog>;

  constructor(private readonly options: BrokerOptions = {}) {}

  get client(): Client {
    this.knownClient ??= readClient(this.folders);
    return this.knownClient;
  }

  settings(): Promise<Settings> {
    this.knownSettings ??= readSettings(this.folders);
    return this.knownSettings;
  }

  catalog(): Promise<Catalog> {
    this.openCatalog ??= this.loadCatalog(this.folders.cache);
    return this.openCatalog;
  }

  /** Goes on with an empty catalog in memory, after `failed` could not be read or written. */
  async replaceCatalog(failed: Catalog, error: Error): Promise<void> {
    if (failed.db.memory || failed !== (await this.catalog())) return;
    const { discardDatabase, isDamage } = await import("../catalog/database.js");
    if (isDamage(error)) discardDatabase(this.folders.cache);
    else this.warn(`The catalog cannot be written, so nothing is cached: ${error.message}`);
    this.openCatalog = this.loadCatalog(null);
    this.catalogsReplaced++;
  }

  /** The hosts that a command uses when none is named: the added ones, then this machine. */
  async hosts(): Promise<string[]> {
    const added = [...readAddedHosts(this.folders), ...Object.keys((await this.settings()).hosts)];
    return [...new Set(added.filter((host) => host !== "local")), "local"];
  }

  /** The link to a host, made at first use and again after it was lost. */
  link(host: string): Promise<Link> {
    const known = this.links.get(host);
    if (known) return known.link;
    const login = new AbortController();
    const link = import("../hosts/open-link.js").then(({ openLink }) => openLink(host, this.linkOptions(login.signal)));
    const forget = (): void => {
      if (this.links.get(host)?.link === link) this.links.delete(host);
    };
    this.links.set(host, { link, login });
    link.then(
      () => setImmediate(this.onLogin),
      () => {},
    );
    link.then(({ closed }) => closed).then(forget, forget);
    return link;
  }

  async call<T>(host: string, method: string, params: object, reply: ZodType<T>): Promise<T> {
    return (await this.link(host)).call(method, params, reply);
  }

  /** A request whose parameters hold its idempotency key. If the link is lost, it is repeated once on a new one. */
  async change<T>(host: string, method: string, params: object, reply: ZodType<T>): Promise<T> {
    const link = await this.link(host);
    try {
      return await link.call(method, params, reply);
    } catch (error) {
      if (!hasCode(error, "unreachable")) throw error;
      this.trace(`${host}: repeating ${method}: ${error.message}`);
      this.disconnect(host);
      return this.call(host, method, params, reply);
    }
  }

  /** Closes the link to a host, or gives up logging in to it. */
  disconnect(host: string): void {
    const known = this.links.get(host);
    this.links.delete(host);
    known?.login.abort(new MooringError("unreachable", `The login to ${host} was given up.`, "Try again."));
    known?.link.then(
      (link) => link.close(),
      () => {},
    );
  }

  warn(text: string): void {
    this.notify(`warning: ${text}`);
  }

  notify(line: string): void {
    if (this.mayUseTerminal) this.options.notify?.(line);
  }

  trace(line: string): void {
    if (this.mayUseTerminal) this.options.trace?.(line);
  }

  close(): void {
    for (const host of [...this.links.keys()]) this.disconnect(host);
    this.openCatalog?.then(
      ({ db }) => db.close(),
      () => {},
    );
    this.openCatalog = undefined;
  }

  private async loadCatalog(folder: string | null): Promise<Catalog> {
    const [{ Catalog }, { openDatabase }] = await Promise.all([
      import("../catalog/catalog.js"),
      import("../catalog/database.js"),
    ]);
    return new Catalog(openDatabase(folder, (text) => this.warn(text)));
  }

  private linkOptions(signal: AbortSignal): LinkOptions {
    return {
      sshConfig: this.options.sshConfig ?? (process.env.MOORING_SSH_CONFIG || undefined),
      transport: this.options.transport ?? "auto",
      connectTimeoutMs: this.options.connectTimeoutMs ?? 10_000,
      interactive: this.mayUseTerminal && (this.options.interactive ?? false),
      trace: (line) => this.trace(line),
      notify: (line) => this.notify(line),
      signal,
    };
  }
}
