import type { FileEntry, PlacedEntry, PresentFile } from "../../../protocol/files.js";

/** One end of a copy: this machine, a host or a sandbox. `protocol/files.ts` describes what goes in and out. */
export interface Side {
  /** In a sentence: "here", or "on vm1". */
  where: string;
  /** A typed path made absolute as far as the client can tell. Its last part names the copy. */
  spell(typed: string): string;
  /** The folder that gets the copies, as typed. It must exist. */
  findFolder(typed: string): Promise<string>;
  scan(typed: string): Promise<{ root: string; entries: FileEntry[] }>;
  look(files: { path: string; bytes: number | null }[]): Promise<(PresentFile | null)[]>;
  read(paths: string[]): AsyncIterable<Buffer>;
  write(directory: string, entries: PlacedEntry[], content: AsyncIterable<Buffer>): Promise<void>;
}
