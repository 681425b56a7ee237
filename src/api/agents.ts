import type { Binding } from "./binding.js";

export function bindAgents(bind: Binding) {
  const load = () => import("../broker/sharing/own-run.js");
  return {
    promptOwnRun: bind.toThread(async () => (await load()).promptOwnRun),
    stopOwnRun: bind.toThread(async () => (await load()).stopOwnRun),
  };
}
