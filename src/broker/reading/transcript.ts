import type { Entry, Overview, Rewind } from "../../core/conversation.js";
import * as replies from "../../hosts/transcript-replies.js";
import { readJsonLines } from "../../hosts/wire/json-lines.js";
import type { Broker } from "../broker.js";
import type { Located } from "../threads/resolve.js";

/** Enough to find a thread on its host. A `Located` will do. */
type Source = Pick<Located, "host"> & { site: { key: string }; thread: { id: string | null } };

export interface Digest extends Overview {
  /** How many entries the thread has. */
  length: number;
  /** The last prompts and replies, oldest first. */
  last: Omit<Entry, "index">[];
}

/** Reads a whole thread on its host, and brings back only what it comes to. Takes no lease. */
export async function readDigest(
  broker: Broker,
  source: Source,
  { last = 0, subagents = false }: { last?: number; subagents?: boolean } = {},
): Promise<Digest> {
  const params = { ...locate(source), last, subagents };
  const { forked_from, entries, ...found } = await broker.call(
    source.host,
    "transcript.digest",
    params,
    replies.digest,
  );
  return { ...found, forkedFrom: forked_from, length: entries, last: found.last.map(toEntry) };
}

/** The entries of the branch that the harness would resume, from index `skip` on. Only `follow` yields a rewind. */
export async function* readEntries(
  broker: Broker,
  source: Source,
  { skip = 0, follow = false }: { skip?: number; follow?: boolean } = {},
): AsyncIterable<Entry | Rewind> {
  const link = await broker.link(source.host);
  const { stream } = await link.open("transcript.entries", { ...locate(source), skip, follow }, replies.nothing);
  for await (const line of readJsonLines(stream, replies.entryLine)) {
    yield "kept" in line ? { kind: "rewind", kept: line.kept } : { index: line.index, ...toEntry(line) };
  }
}

function locate({ site, thread }: Source): object {
  return { store: site.key, id: thread.id ?? "" };
}

function toEntry({ kind, text, at_ms, model, tool, call, failed, files }: replies.SentEntry): Omit<Entry, "index"> {
  return { kind, text, at: at_ms === null ? null : new Date(at_ms).toISOString(), model, tool, call, failed, files };
}
