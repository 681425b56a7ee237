import type { Binding } from "./binding.js";

export function bindMarks(bind: Binding) {
  const load = () => import("../broker/threads/marks.js");
  return {
    rename: bind.to(async () => (await load()).renameThread),
    pin: bind.to(async () => (await load()).pinThreads),
    markRead: bind.to(async () => (await load()).markRead),
  };
}
