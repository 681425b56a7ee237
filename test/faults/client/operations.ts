// Each operation makes the calls to the broker that its command makes.
import { execSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Broker } from "../../../src/broker/broker.js";
import { moveThread } from "../../../src/broker/move/move.js";
import { attach } from "../../../src/broker/runs/attach.js";
import { type Running, resumeThread } from "../../../src/broker/runs/resume.js";
import { stopThread } from "../../../src/broker/runs/stop.js";
import { takeOver } from "../../../src/broker/runs/takeover.js";
import { offerHandoff } from "../../../src/broker/sharing/handoff.js";
import { awaitReply, listPrompts, sendPrompt } from "../../../src/broker/sharing/send.js";
import { takeHandoff } from "../../../src/broker/sharing/take-handoff.js";
import { addressOf, type Located, Missing, resolveThread } from "../../../src/broker/threads/resolve.js";
import { findObstacle, planRemoval, removeThread } from "../../../src/broker/trash/remove.js";
import { restoreThread } from "../../../src/broker/trash/trash.js";
import { MooringError } from "../../../src/core/errors.js";
import { parseThreadName } from "../../../src/core/names.js";
import { KeeperAttachment } from "../../../src/hosts/keeper/attachment.js";
import type { HostName } from "../plan.js";
import type { News, Request } from "./messages.js";

const SIZE = { rows: 24, cols: 80 };
const KEY_PAUSE_MS = 40;

/** Of each rm and move under way. */
const cancellable = new Set<AbortController>();

/** The host in whose trash a missing thread lies. */
function trashOf({ code, former }: Missing): string | undefined {
  return code === "not_found" && former?.entry.state === "trashed" ? former.host : undefined;
}

export async function perform(broker: Broker, request: Request, tell: (news: News) => void): Promise<void> {
  if (request.operation.kind !== "rm" && request.operation.kind !== "move") return call(broker, request, tell);
  const controller = new AbortController();
  cancellable.add(controller);
  await call(broker.with({ signal: controller.signal }), request, tell).finally(() => cancellable.delete(controller));
}

async function call(broker: Broker, request: Request, tell: (news: News) => void): Promise<void> {
  const { operation, thread: id, ref } = request;
  const keys = "keys" in operation ? operation.keys : undefined;
  const screen = keys && { size: SIZE };

  async function locate(): Promise<Located> {
    try {
      const located = await resolveThread(broker, ref).catch((error: unknown) => {
        if (!(error instanceof Missing) || trashOf(error)) throw error;
        return resolveThread(broker, id, { destructive: true });
      });
      if (located.thread.ref !== ref) tell({ news: "found", ref: located.thread.ref });
      return located;
    } catch (error) {
      const host = error instanceof Missing && trashOf(error);
      if (host) tell({ news: "found", ref: `${host}:${id}` });
      throw error;
    }
  }

  async function control({ thread, run, epoch }: Running & { epoch?: number }): Promise<void> {
    if (epoch !== undefined) tell({ news: "granted", run, epoch });
    if (!keys) return;
    const attachment = await attach(broker, thread, run, SIZE, epoch);
    const granted = attachment instanceof KeeperAttachment ? attachment.epoch : undefined;
    const ended = attachment.run({ replay() {}, output() {}, reconnecting() {} });
    if (granted !== undefined) {
      tell({ news: "granted", run, epoch: granted });
      for (const key of keys) {
        attachment.write(Buffer.from(key.replace("TAG", `<${run} ${granted}>`)));
        if (await Promise.race([ended, sleep(KEY_PAUSE_MS)])) break;
      }
    }
    attachment.detach();
    const ending = await ended;
    if (ending.kind === "exited" && granted === undefined) throw new MooringError("failed", "The run had ended.");
  }

  switch (operation.kind) {
    case "resume":
      return control(await resumeThread(broker, await locate(), { screen }));
    case "takeover":
      return control(await takeOver(broker, await locate(), { screen, stop: true }));
    case "offer": {
      const handoff = await offerHandoff(broker, await locate(), { goal: "Carry on" });
      return tell({ news: "offered", handoff: `${handoff.host}:${handoff.id}` });
    }
    case "take":
      return control(await takeHandoff(broker, request.handoff ?? "", { screen }));
    case "send": {
      const located = await locate();
      const { prompt } = await sendPrompt(broker, located, operation.text);
      tell({ news: "accepted", ref: located.thread.ref });
      if (operation.wait) await awaitReply(broker, located.thread, prompt.id);
      return;
    }
    case "stop":
      await stopThread(broker, await locate());
      return;
    case "rm": {
      const removal = await planRemoval(broker, await locate());
      const obstacle = findObstacle(removal, [], { stop: true });
      if (obstacle) throw obstacle;
      await removeThread(broker, removal, { stop: true });
      return;
    }
    case "restore":
      return tell({ news: "found", ref: (await restoreThread(broker, ref)).ref });
    case "move": {
      const { to, meddle } = operation;
      const { thread } = await moveThread(broker, (await locate()).thread.ref, {
        ...to,
        directory: to.sandbox ? undefined : "app",
        stop: true,
        onProgress: ({ step }) => meddle && step === "committing" && execSync(meddle),
      });
      return tell({ news: "found", ref: thread.ref });
    }
    case "look": {
      const { ref, host, sandbox, state } = (await locate()).thread;
      return tell({ news: "seen", ref, host: host as HostName, sandbox, state });
    }
    case "ctrl-c":
      if (cancellable.size === 0) throw new MooringError("refused", "Nothing is under way.");
      for (const controller of cancellable) controller.abort();
      return;
    case "prompts": {
      const { host } = parseThreadName(ref);
      const located = { host, thread: { ref, id } } as Located;
      for (const { id: prompt, text, state } of await listPrompts(broker, located)) {
        const params = { ...addressOf(located.thread), prompt };
        const errors = state === "doubt" ? (await broker.ask(located.host, "prompts.wait", params)).errors : "";
        tell({ news: "prompt", text, state, errors });
      }
    }
  }
}
