import { posix } from "node:path";
import { hasCode } from "../../../core/errors.js";
import { asHomePath } from "../../../core/home-path.js";
import { nameThread, placeOf } from "../../../core/names.js";
import { Refusal } from "../../../core/remedies.js";
import type { Thread } from "../../../core/thread.js";
import type { FileEntry, PlacedEntry, PresentFile } from "../../../protocol/files.js";
import type { Broker } from "../../broker.js";
import { deliver } from "../../deliver.js";
import { resolveDirectory } from "../../runs/launch.js";
import type { Side } from "./side.js";

/** The files of a thread's host or sandbox. A relative path starts at the thread's directory. */
export class There implements Side {
  readonly where: string;
  private readonly host: string;
  private readonly sandbox: string | null;

  constructor(
    private readonly broker: Broker,
    private readonly thread: Thread,
  ) {
    this.where = `on ${placeOf(thread)}`;
    ({ host: this.host, sandbox: this.sandbox } = thread);
  }

  spell(typed: string): string {
    if (/^(\/|~(\/|$))/.test(typed)) return posix.normalize(typed);
    const { directory } = this.thread;
    if (directory) return posix.join(directory, typed);
    const message = `${nameThread(this.thread)} does not say which directory it ran in, so a path there must be absolute.`;
    throw new Refusal("missing_directory", message);
  }

  findFolder(typed: string): Promise<string> {
    return resolveDirectory(this.broker, this.host, this.sandbox, this.spell(typed));
  }

  async scan(typed: string): Promise<{ root: string; entries: FileEntry[] }> {
    const ask = (path: string) => this.broker.ask(this.host, "files.scan", { sandbox: this.sandbox, path });
    try {
      return await ask(this.spell(typed));
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
      const failure = new Refusal(error.code, `On ${placeOf(this.thread)}, ${error.message}`);
      // The user's own shell has turned ~/notes into a path under this machine's home.
      const underHome = asHomePath(typed);
      if (!underHome) throw failure;
      return ask(underHome).catch(() => Promise.reject(failure));
    }
  }

  look(files: { path: string; bytes: number | null }[]): Promise<(PresentFile | null)[]> {
    return this.broker.ask(this.host, "files.look", { sandbox: this.sandbox, files });
  }

  async *read(paths: string[]): AsyncIterable<Buffer> {
    yield* (await this.broker.open(this.host, "files.read", { sandbox: this.sandbox, paths })).stream;
  }

  async write(directory: string, entries: PlacedEntry[], content: AsyncIterable<Buffer>): Promise<void> {
    const { stream } = await this.broker.open(this.host, "files.write", { sandbox: this.sandbox, directory, entries });
    await deliver(content, stream, () => {});
  }
}
