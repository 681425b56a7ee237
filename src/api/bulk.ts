import type { Binding } from "./binding.js";

export function bindBulk(_bind: Binding) {
  return {};
}
