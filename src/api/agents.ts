import type { Binding } from "./binding.js";

export function bindAgents(_bind: Binding) {
  return {};
}
