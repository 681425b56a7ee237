import type { Binding } from "./binding.js";

export function bindFiles(_bind: Binding) {
  return {};
}
