import { untilAborted } from "../core/abort.js";
import { hasCode } from "../core/errors.js";
import { Helper } from "./helper.js";
import type { Caller, Link, OpenLink } from "./link.js";
import { SharedLink } from "./shared-link.js";

/** Beyond this many, the links that nobody uses are closed. */
export const MAX_LINKS = 64;

/**
 * One link to each host, for any number of callers. A link is made at first use and again after it has failed. No
 * caller can close one that another is using.
 */
export class LinkPool {
  private onLogin = (): void => {};
  /** Resolves just after the first login. Code loaded before then holds the login up; later, the host is busy anyway. */
  readonly loggedIn = new Promise<void>((resolve) => {
    this.onLogin = resolve;
  });
  /** The one that was asked for longest ago comes first. */
  private readonly links = new Map<string, SharedLink>();

  constructor(private readonly openLink: OpenLink) {}

  /** The link is in use until `work` is done, and for as long as a stream that it opened. */
  async use<T>(host: string, caller: Caller, work: (helper: Helper) => Promise<T>): Promise<T> {
    caller.signal?.throwIfAborted();
    const shared = this.findOrOpen(host, caller);
    const release = shared.retain(caller);
    try {
      const link = await this.awaitLogin(shared, caller);
      return await (link ? work(new Helper(link, shared, caller)) : this.use(host, caller, work));
    } finally {
      release();
    }
  }

  /** Closes the links that nobody uses, but for that to `except`. */
  closeUnused(except?: string): void {
    for (const [host, shared] of this.links) if (host !== except && !shared.isUsed) this.drop(host);
  }

  close(): void {
    for (const host of this.links.keys()) this.drop(host);
  }

  private findOrOpen(host: string, caller: Caller): SharedLink {
    let shared = this.links.get(host);
    this.links.delete(host);
    if (!shared || shared.hasEnded) {
      this.makeRoom();
      shared = new SharedLink(host, caller.mayPrompt, this.openLink);
    }
    this.links.set(host, shared);
    return shared;
  }

  /** Gives nothing if the login was another caller's, and failed for want of a prompt that this one may show. */
  private async awaitLogin(shared: SharedLink, caller: Caller): Promise<Link | undefined> {
    try {
      const link = await untilAborted(shared.opened, caller.signal);
      setImmediate(this.onLogin);
      return link;
    } catch (error) {
      if (caller.mayPrompt && !shared.mayPrompt && hasCode(error, "needs_login")) return undefined;
      throw error;
    }
  }

  private makeRoom(): void {
    for (const [host, shared] of this.links) {
      if (this.links.size < MAX_LINKS) return;
      if (!shared.isUsed) this.drop(host);
    }
  }

  private drop(host: string): void {
    this.links.get(host)?.close();
    this.links.delete(host);
  }
}
