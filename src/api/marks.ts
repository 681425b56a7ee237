import type { Binding } from "./binding.js";

export function bindMarks(_bind: Binding) {
  return {};
}
