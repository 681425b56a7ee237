import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { Refusal } from "../../core/remedies.js";
import { KeeperDecoder } from "../../hosts/keeper/frames.js";
import { type Exit, keeperEvent } from "../../protocol/keeper.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { withRequest } from "../runs/launch.js";
import { prepareLaunch, type ResumeOptions } from "../runs/resume.js";
import type { Located } from "../threads/resolve.js";

export interface Stdio {
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
}

/** Runs a command in the thread's directory while holding its lease. The command ends with the link. */
export async function runGated(
  broker: Broker,
  located: Located,
  argv: string[],
  stdio: Stdio,
  options: Pick<ResumeOptions, "directory" | "assumeStopped">,
): Promise<Exit> {
  const { host, thread } = located;
  try {
    const { launch, target } = await prepareLaunch(broker, located, { ...options, persist: "none" });
    const invocation = { argv, env: { MOORING_THREAD: target.id } };
    const { stream } = await withRequest(broker, { ...launch, invocation, mode: "gate" }, async (request) => ({
      ...(await broker.open(host, "gate.run", request)),
      status: "started",
    }));
    stdio.stdin.pipe(stream);
    const decoder = new KeeperDecoder();
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      for (const frame of decoder.push(chunk)) {
        const event = frame.kind === "message" ? keeperEvent.safeParse(frame.value).data : undefined;
        if (event?.event === "exited") return event;
        if (frame.kind !== "bytes") continue;
        const output = frame.bytes[0] === 1 ? stdio.stdout : stdio.stderr;
        if (!output.write(frame.bytes.subarray(1))) await once(output, "drain");
      }
    }
    throw new Refusal("unreachable", `${host} did not say how the command ended.`);
  } catch (error) {
    throw explain(error, thread, "held for a command", {
      held: [
        { kind: "wait", thread },
        { kind: "stop", thread },
      ],
      unknown_state: [{ kind: "assume_stopped" }],
      missing_directory: [{ kind: "other_directory" }],
    });
  } finally {
    stdio.stdin.unpipe();
  }
}
