import type { Catalog } from "../catalog/catalog.js";
import { readClient, readSettings } from "../core/client-files.js";
import type { Folders } from "../core/folders.js";
import type { Settings } from "../core/settings.js";
import type { Client } from "../core/thread.js";
import type { LinkPool } from "../hosts/pool.js";

type Warn = (text: string) => void;

/** What all calls of one client share: who it is, its settings, its catalog and its links. Each is read at first use. */
export class ClientState {
  /** How often `replaceCatalog` has done so. */
  catalogsReplaced = 0;
  private knownClient?: Client;
  private knownSettings?: Promise<Settings>;
  private openCatalog?: Promise<Catalog>;

  constructor(
    readonly folders: Folders,
    readonly links: LinkPool,
    /** The SSH configuration, if it is not the user's usual one. */
    readonly sshConfig?: string,
  ) {}

  get client(): Client {
    this.knownClient ??= readClient(this.folders);
    return this.knownClient;
  }

  settings(): Promise<Settings> {
    this.knownSettings ??= readSettings(this.folders);
    return this.knownSettings;
  }

  catalog(warn: Warn): Promise<Catalog> {
    this.openCatalog ??= loadCatalog(this.folders.cache, warn);
    return this.openCatalog;
  }

  /** Goes on with an empty catalog in memory, after `failed` could not be read or written. */
  async replaceCatalog(failed: Catalog, error: Error, warn: Warn): Promise<void> {
    const { discardDatabase, isDamage } = await import("../catalog/database.js");
    if (failed.db.memory || failed !== (await this.catalog(warn))) return;
    if (isDamage(error)) discardDatabase(this.folders.cache);
    else warn(`The catalog cannot be written, so nothing is cached: ${error.message}`);
    this.openCatalog = loadCatalog(null, warn);
    this.catalogsReplaced++;
  }

  close(): void {
    this.links.close();
    this.openCatalog?.then(
      ({ db }) => db.close(),
      () => {},
    );
    this.openCatalog = undefined;
  }
}

async function loadCatalog(folder: string | null, warn: Warn): Promise<Catalog> {
  const [{ Catalog }, { openDatabase }] = await Promise.all([
    import("../catalog/catalog.js"),
    import("../catalog/database.js"),
  ]);
  return new Catalog(await openDatabase(folder, warn));
}
