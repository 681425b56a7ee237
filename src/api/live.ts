import type { Binding } from "./binding.js";

export function bindLive(_bind: Binding) {
  return {};
}
