import type { Binding } from "./binding.js";

export function bindAnswers(_bind: Binding) {
  return {};
}
