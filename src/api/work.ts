import type { Binding } from "./binding.js";

export function bindWork(bind: Binding) {
  const load = () => import("../broker/work/code.js");
  return {
    diff: bind.toThread(async () => (await load()).diffCode),
    pull: bind.toThread(async () => (await load()).pullCode),
    push: bind.toThread(async () => (await load()).pushCode),
    shell: bind.toThread(async () => (await import("../broker/work/shell.js")).openShell),
    planEdit: bind.toThread(async () => (await import("../broker/work/edit.js")).planEdit),
  };
}
