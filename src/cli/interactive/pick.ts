import { setImmediate } from "node:timers/promises";
import { SILENT } from "../../api/api.js";
import type { LiveList } from "../../api/live.js";
import type { ListOptions } from "../../api/types.js";
import type { Listing } from "../../core/thread.js";
import type { Found } from "../../terminal/picker/choices.js";
import { Picker } from "../../terminal/picker/picker.js";
import type { Context } from "../context.js";
import { PickerActions } from "./pick-actions.js";
import { Previewer } from "./pick-preview.js";
import { type List, type Opening, PickerSessions } from "./pick-sessions.js";

export interface PickOptions extends Opening {
  /** Begin with the results of this search. Other text is then searched for in the same way. */
  search?: { words: string; found: Found[]; options: ListOptions & { tools?: boolean } };
}

const MOST_FOUND = 200;

/** Shows the picker until the user leaves it, and gives the exit status. */
export async function pick(context: Context, options: PickOptions): Promise<number | undefined> {
  const left = new AbortController();
  const quiet = context.api.with({ ...SILENT, signal: left.signal });
  const listeners = new Set<(listing: Listing) => void>();
  const previewer = new Previewer(quiet);
  const searchWith = options.search?.options;

  const picker: Picker = new Picker(
    {
      preview: (thread, show, signal) => previewer.follow(thread, show, signal),
      act: (action) => actions.perform(action),
      async search(words, signal) {
        // A host that is away would hold the search up.
        const answering = picker.hosts.flatMap(({ name, status }) => (status === "ok" ? name : []));
        const hosts = searchWith?.hosts?.length ? searchWith.hosts : answering;
        const cached = searchWith?.cached || hosts.length === 0;
        const how = { ...searchWith, limit: searchWith?.limit ?? MOST_FOUND, hosts, cached };
        return (await quiet.with({ signal }).threads.search(words, how)).threads;
      },
    },
    options.search,
  );
  const open = async (): Promise<LiveList> => {
    const opened = await quiet.live.open((listing) => {
      picker.update(listing);
      for (const listener of listeners) listener(listing);
    });
    // An agent may be on screen by then, which this must not disturb.
    opened.closed.catch((error: unknown) => {
      list = undefined;
      picker.tellFailure(error);
    });
    return opened;
  };
  let list: Promise<LiveList> | undefined = open();
  const shown: List = {
    handOver: (run) => previewer.handOver(run),
    async refresh() {
      list ??= open();
      (await list).refresh();
    },
    follow(show, signal) {
      listeners.add(show);
      signal.addEventListener("abort", () => listeners.delete(show));
      show({ threads: picker.choices.all, hosts: picker.hosts, warnings: [] });
    },
  };
  const sessions = new PickerSessions(context, picker, options, shown);
  const actions = new PickerActions(context, picker, sessions, shown);

  try {
    await Promise.all([picker.closed, list]);
  } finally {
    picker.close();
    await actions.settled();
    left.abort();
  }
  if (options.once && (await context.api.client.settings()).terminal.alerts === false) {
    // What follows may last for hours. By the next turn of the event loop the list has let go of its links.
    await setImmediate();
    context.api.hosts.leaveUnused(picker.choices.selected?.host);
  }
  return sessions.outcome();
}
