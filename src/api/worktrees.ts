import type { Binding } from "./binding.js";

export function bindWorktrees(_bind: Binding) {
  return {};
}
