import type { Api } from "../../api/api.js";
import { shortId } from "../../core/names.js";
import { harnessNames } from "../../harnesses/index.js";
import type { Candidate } from "./complete.js";

/** More than this is no menu; typing another character narrows it. */
const MAX_THREADS = 100;

/** What this client already knows for a placeholder. No host is asked. */
export async function findValues(api: Api, placeholder: string, typed: string): Promise<Candidate[]> {
  const plain = (words: string[]): Candidate[] => words.map((word) => ({ word, description: "" }));
  if (/^(hosts?|place)\b/.test(placeholder)) return plain(await api.hosts.list());
  if (placeholder === "ssh-hosts") return plain(await api.hosts.suggest());
  if (placeholder === "harness") return plain(harnessNames((await api.client.settings()).harnesses));
  if (!/^threads?$/.test(placeholder)) return [];

  const host = typed.includes(":") ? typed.slice(0, typed.lastIndexOf(":")) : undefined;
  const { threads } = await api.threads.list({
    cached: true,
    hosts: host ? [host] : undefined,
    limit: typed ? undefined : MAX_THREADS,
  });
  const found = threads.flatMap((thread) => {
    const short = [...(thread.name === null ? [] : [thread.name]), shortId(thread)];
    const names = [...short, ...short.map((one) => `${thread.host}:${one}`), `${host ? `${host}:` : ""}${thread.id}`];
    const word = names.find((name) => name.startsWith(typed));
    return word ? { word, description: `${thread.host} ${thread.harness} ${thread.title ?? ""}` } : [];
  });
  return found.slice(0, MAX_THREADS);
}
