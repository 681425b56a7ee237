import type { Binding } from "./binding.js";

export type { Copied, CopyOptions } from "../broker/work/files/copy.js";

export function bindFiles(bind: Binding) {
  return {
    copy: bind.toThread(async () => (await import("../broker/work/files/copy.js")).copyFiles),
    fork: bind.toThread(async () => (await import("../broker/work/fork.js")).forkThread),
  };
}
