import { MooringError } from "../core/errors.js";
import type { Caller, Link, OpenLink } from "./link.js";
import type { Watcher } from "./watcher.js";

/** A link, or the login that will give one, and the callers that are using it. */
export class SharedLink {
  readonly opened: Promise<Link>;
  /** Made by the first caller that follows the host's changes. */
  watcher: Watcher | undefined;
  private readonly uses = new Set<{ caller: Caller }>();
  private readonly login = new AbortController();
  private link: Link | undefined;

  constructor(
    private readonly host: string,
    readonly mayPrompt: boolean,
    openLink: OpenLink,
  ) {
    const { signal } = this.login;
    const notify = (line: string): void => this.tell("notify", line);
    const trace = (line: string): void => this.tell("trace", line);
    this.opened = openLink(host, { signal, mayPrompt, notify, trace });
    this.opened.then(
      (link) => {
        this.link = link;
        if (signal.aborted) link.close();
      },
      (error) => this.login.abort(error),
    );
  }

  get isUsed(): boolean {
    return this.uses.size > 0;
  }

  get hasEnded(): boolean {
    return this.login.signal.aborted || this.link?.isOpen === false;
  }

  /** Counts one use until the function that it gives is called. A login that nobody waits for is given up. */
  retain(caller: Caller): () => void {
    const use = { caller };
    this.uses.add(use);
    return () => {
      this.uses.delete(use);
      if (!this.isUsed && !this.link) this.close();
    };
  }

  close(): void {
    if (this.link) this.link.close();
    else this.login.abort(new MooringError("unreachable", `The login to ${this.host} was given up.`, "Try again."));
  }

  /** Callers that share a listener hear the line once. */
  private tell(kind: "notify" | "trace", line: string): void {
    for (const listener of new Set([...this.uses].map(({ caller }) => caller[kind]))) listener(line);
  }
}
