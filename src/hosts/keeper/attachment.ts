import { setTimeout as delay } from "node:timers/promises";
import type { Attachment, AttachmentListener, Ending, ImageShelf, WindowSize } from "../../core/attachment.js";
import { hasCode } from "../../core/errors.js";
import { type KeeperConnection, Visit } from "./visit.js";

export type { KeeperConnection };

const MAX_BACKOFF_MS = 8000;

export class KeeperAttachment implements Attachment {
  readonly readOnly: boolean;
  /** That of its grant, if it was given control. */
  readonly epoch: number | undefined;
  threadId: string | undefined;
  private visit: Visit | undefined;
  private isPaused = false;
  private readonly leaving = new AbortController();

  constructor(
    first: KeeperConnection,
    private size: WindowSize | null,
    readonly images: ImageShelf,
    private readonly reconnect: (size: WindowSize | null, signal: AbortSignal) => Promise<KeeperConnection>,
  ) {
    this.readOnly = size === null;
    this.epoch = first.answer.kind === "granted" ? first.answer.epoch : undefined;
    this.visit = new Visit(first, this.readOnly);
  }

  get control(): object | undefined {
    return this.readOnly || this.leaving.signal.aborted ? undefined : this.visit;
  }

  async run(listener: AttachmentListener): Promise<Ending> {
    while (this.visit) {
      const { visit } = this;
      const ending = await visit.follow(listener, this.isPaused).finally(() => {
        this.visit = undefined;
        this.threadId = visit.threadId ?? this.threadId;
      });
      if (ending) return ending;
      const connection = await this.comeBack(listener);
      this.visit = connection && new Visit(connection, this.readOnly);
      if (this.leaving.signal.aborted) this.visit?.leave();
    }
    return { kind: "detached" };
  }

  write(bytes: Uint8Array): void {
    if (!this.readOnly) this.visit?.type(bytes);
  }

  resize(size: WindowSize): void {
    if (this.readOnly) return;
    this.size = size;
    this.visit?.tell({ op: "resize", ...size });
  }

  pause(): void {
    this.isPaused = true;
    this.visit?.setPaused(true);
  }

  unpause(): void {
    this.isPaused = false;
    this.visit?.setPaused(false);
  }

  detach(): void {
    this.leaving.abort();
    this.visit?.leave();
  }

  /** A new connection, however long that takes; undefined once the user has detached. */
  private async comeBack(listener: AttachmentListener): Promise<KeeperConnection | undefined> {
    const { signal } = this.leaving;

    for (let attempt = 1; !signal.aborted; attempt++) {
      listener.reconnecting(attempt);
      if (signal.aborted) break;
      try {
        const connection = await this.reconnect(this.size, signal);
        if (connection.answer.kind !== "unknown") return connection;
        connection.stream.destroy();
      } catch (error) {
        if (!signal.aborted && !hasCode(error, "unreachable", "unknown_state")) throw error;
      }
      await delay(Math.min(MAX_BACKOFF_MS, 250 * 2 ** attempt), undefined, { signal }).catch(() => {});
    }
    return undefined;
  }
}
