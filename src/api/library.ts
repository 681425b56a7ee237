import { PassThrough } from "node:stream";
import type { Entry } from "../core/conversation.js";
import { MooringError, toMooringError } from "../core/errors.js";
import type { ThreadChange } from "../core/thread.js";
import { checkHarnessName } from "../harnesses/index.js";
import { type Api, openApi, SILENT } from "./api.js";
import type { Mooring, MooringOptions } from "./library-types.js";

/** Hosts are logged in to at first use, and stay so until `close`. */
export function createMooring({ onNotice = () => {}, ...options }: MooringOptions = {}): Mooring {
  return libraryOn(openApi(options, { ...SILENT, notify: onNotice }));
}

/** @internal */
export function libraryOn(shared: Api): Mooring {
  let open = new AbortController();
  const apiFor = (signal: AbortSignal | undefined): Api => shared.with({ signal: open.signal }).with({ signal });
  return {
    async list({ signal, ...filter } = {}) {
      const api = apiFor(signal);
      await checkFilter(api, filter);
      const { threads, hosts, warnings } = await api.threads.list(filter);
      return { threads, hosts, warnings };
    },
    async search(words, { signal, ...filter } = {}) {
      const api = apiFor(signal);
      await checkFilter(api, filter);
      const { threads, total, hosts, warnings } = await api.threads.search(words, filter);
      return { threads, total, hosts, warnings };
    },
    async read(name, { signal, last } = {}) {
      const { thread, overview, entries } = await apiFor(signal).threads.read(name, { last });
      const all: Entry[] = [];
      for await (const entry of entries) if (entry.kind !== "rewind") all.push(entry);
      return { thread, ...overview, entries: all };
    },
    changes: ({ signal, threads = [] } = {}) => streamChanges(apiFor(signal), threads, open.signal),
    async start(harness, { signal, host = "local", ...launch } = {}) {
      const { status, thread } = await apiFor(signal).runs.start({ ...launch, harness, host });
      return { status, thread };
    },
    async resume(name, { signal, ...launch } = {}) {
      const { status, thread } = await apiFor(signal).runs.resume(name, launch);
      return { status, thread };
    },
    async takeover(name, { signal, ...launch } = {}) {
      const { status, thread, from } = await apiFor(signal).runs.takeOver(name, launch);
      return { status, thread, from };
    },
    stop: (name, { signal } = {}) => apiFor(signal).runs.stop(name),
    async send(name, text, { signal, wait, key } = {}) {
      const { prompts } = apiFor(signal);
      const { prompt, thread } = await prompts.send(name, text, { key });
      return { id: prompt.id, reply: wait ? (await prompts.awaitReply(thread, prompt.id)).reply : null };
    },
    move: (name, host, { signal, ...where } = {}) => apiFor(signal).threads.move(name, { ...where, host }),
    async remove(name, { signal, ...removal } = {}) {
      const { trash } = apiFor(signal);
      const { possible, errors } = await trash.plan([name], removal);
      if (!possible[0]) throw errors[0];
      return trash.remove(possible[0], removal);
    },
    restore: (name, { signal } = {}) => apiFor(signal).trash.restore(name),
    close() {
      open.abort(new MooringError("unreachable", "The links were closed while this call was under way."));
      open = new AbortController();
      shared.close();
    },
  };
}

async function checkFilter(api: Api, { harness }: { harness?: string }): Promise<void> {
  if (harness === undefined) return;
  const settings = await api.client.settings().catch((error: unknown) => Promise.reject(toMooringError(error)));
  checkHarnessName(harness, settings.harnesses);
}

async function* streamChanges(api: Api, threads: string[], closed: AbortSignal): AsyncIterable<ThreadChange> {
  const left = new AbortController();
  const changes = new PassThrough({ objectMode: true });
  const following = api.with({ signal: left.signal }).threads.follow(threads, (change) => changes.write(change));
  following.catch(() => {}).finally(() => changes.end());
  try {
    yield* changes;
    await following;
  } catch (error) {
    if (error !== closed.reason) throw error;
  } finally {
    left.abort();
  }
}
