import type { IndexOptions } from "../../api/types.js";
import { withProgress } from "../../terminal/progress.js";

/** Runs work that refreshes the index. Its progress shows only once the logins, which may prompt, are over. */
export async function withIndexProgress<T>(work: (onProgress: IndexOptions["onProgress"]) => Promise<T>): Promise<T> {
  let show: ((text: string) => void) | undefined;
  let showing: Promise<unknown> | undefined;
  const done: Promise<T> = work((read, total) => {
    showing ??= withProgress("Reading conversations", ({ update }) => {
      show = update;
      return done.catch(() => {});
    });
    show?.(`Reading conversations: ${read} of ${total}. Ctrl-C keeps what is done.`);
  });
  return done.finally(() => showing);
}
