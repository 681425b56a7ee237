import { describeExit, type EndedRun } from "../../core/endings.js";
import type { Output } from "./output.js";

/** Says what became of a run that left no thread. */
export function describeUnsaved({ exit, screen }: Pick<EndedRun, "exit" | "screen">, withScreen = false): string {
  const sentence = `Run ${exit.run} saved no conversation, and ${describeExit(exit)}.`;
  return withScreen && screen ? `${sentence} Its last screen:\n${screen}` : sentence;
}

/** Prints such a run's last screen, and gives the command's exit status. */
export function printUnsaved(out: Output, ended: EndedRun): number {
  out.result(ended, () => ended.screen);
  if (!out.json) out.note(describeUnsaved(ended));
  return 0;
}
