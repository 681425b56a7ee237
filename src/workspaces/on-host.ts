import { posix } from "node:path";
import { MooringError } from "../core/errors.js";
import { newKey } from "../core/names.js";
import type { Helper } from "../hosts/helper.js";
import type { Params } from "../protocol/table.js";
import { readFrames } from "./frames.js";
import type { Process, Workspace } from "./workspace.js";

/** A directory of the host's own. The helper refuses one in a sandbox's folder. */
export function onHost(helper: Helper, directory: string): Workspace {
  return {
    label: `${helper.host}:${directory}`,
    remedies: () => [],
    at: (path) => onHost(helper, path.startsWith("/") ? path : posix.join(directory, path)),
    start: (argv, { env }) => startOnHost(helper, { directory, argv, env, purpose: "git", terminal: null }),
  };
}

/** The command is hung up when it is closed, or the link ends. */
export async function startOnHost(helper: Helper, command: Omit<Params<"work.execute">, "id">): Promise<Process> {
  const id = newKey("p");
  const { stream } = await helper.open("work.execute", { ...command, id });
  let status: number | undefined;
  async function* output(): Process["output"] {
    for await (const { source, bytes } of readFrames(stream)) {
      if (source === "status") status = bytes.readUInt8();
      else yield { source, bytes };
    }
  }
  return {
    input: stream,
    output: output(),
    // A lost link shows in the output.
    resize: (size) => helper.ask("work.resize", { id, size }).then(ignore, ignore),
    status: async () => {
      if (status === undefined) throw new MooringError("failed", `A command on ${helper.host} was broken off.`);
      return status;
    },
    close: () => stream.destroy(),
  };
}

function ignore(): void {}
