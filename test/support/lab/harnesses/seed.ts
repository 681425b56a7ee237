import { randomUUID } from "node:crypto";
import type { LabHarness } from "./harness.js";

/** `seed` for a harness that takes the id of a new thread on its command line. */
export function seedWithId(command: (id: string, prompt: string) => string[]): LabHarness["seed"] {
  return async (machine, directory, prompt) => {
    const id = randomUUID();
    await machine.must(command(id, prompt), { cwd: directory });
    return id;
  };
}
