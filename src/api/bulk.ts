import type { Binding } from "./binding.js";

export type { RemovedOld } from "../broker/trash/remove-old.js";
export type { OldThreads } from "../broker/trash/select-old.js";

export function bindBulk(bind: Binding) {
  return {
    stop: bind.to(async () => (await import("../broker/runs/stop.js")).stopThreads),
    remove: bind.to(async () => (await import("../broker/trash/remove.js")).removeThreads),
    selectOld: bind.to(async () => (await import("../broker/trash/select-old.js")).selectOld),
    previewOld: bind.to(async () => (await import("../broker/trash/select-old.js")).previewOld),
    removeOld: bind.to(async () => (await import("../broker/trash/remove-old.js")).removeOld),
    restoreLast: bind.to(async () => (await import("../broker/trash/undo.js")).restoreLast),
  };
}
