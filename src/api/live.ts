import type { Binding } from "./binding.js";

export type { LiveList } from "../broker/threads/live.js";

export function bindLive(bind: Binding) {
  const load = () => import("../broker/threads/live.js");
  return {
    open: bind.to(async () => (await load()).openLiveList),
    nextWaiting: bind.to(async () => (await load()).findNextWaiting),
    /** For a row of the list, whose run is known: one request, which refuses nothing. */
    readQuestion: bind.to(async () => (await import("../broker/runs/questions.js")).readQuestion),
  };
}
