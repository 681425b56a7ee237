import type { Binding } from "./binding.js";

export function bindWork(_bind: Binding) {
  return {};
}
