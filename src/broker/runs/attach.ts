import type { Duplex } from "node:stream";
import { untilAborted } from "../../core/abort.js";
import type { Attachment, ImageShelf, Replay, WindowSize } from "../../core/attachment.js";
import { nameThread, placeOf } from "../../core/names.js";
import type { Question } from "../../core/question.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import { KeeperAttachment, type KeeperConnection } from "../../hosts/keeper/attachment.js";
import { KEEPER_VERSION, KeeperDecoder, type KeeperFrame } from "../../hosts/keeper/frames.js";
import { type Exit, grant } from "../../protocol/keeper.js";
import { type Broker, SILENT } from "../broker.js";
import { notGranted } from "../refusals.js";
import type { Located } from "../threads/resolve.js";
import { readQuestion } from "./questions.js";

type Place = Pick<Thread, "host" | "sandbox">;

/** Control of a run: the grant `epoch` if there is one, else a new grant if nobody holds control. */
export function attach(
  broker: Broker,
  thread: Thread,
  run: string,
  size: WindowSize,
  epoch?: number,
): Promise<Attachment> {
  const { client } = broker;
  return open(
    broker,
    thread,
    run,
    size,
    epoch === undefined ? { op: "attach", client } : { op: "rejoin", client, epoch },
  );
}

/** A view of the thread's run. The keeper takes no input from it. */
export async function watch(
  broker: Broker,
  { thread, live }: Located,
): Promise<{ thread: Thread; attachment: Attachment }> {
  if (!live.run) {
    const why = live.state === "saved" ? "is not running" : `has no run to look at: ${live.reason}`;
    throw new Refusal(live.state === "unknown" ? "unknown_state" : "failed", `${nameThread(thread)} ${why}.`, {
      kind: live.state === "saved" ? "resume" : "follow",
      thread,
    });
  }
  return { thread, attachment: await open(broker, thread, live.run.id, null, { op: "watch" }) };
}

/** What the keeper has of the run's screen, and the question that it reads there. */
export async function peek(
  broker: Broker,
  located: Located,
): Promise<{ thread: Thread; replay: Replay; question: Question | null }> {
  const { thread, live } = located;
  const [replay, question] = await Promise.all([
    readReplay(broker, located),
    live.run && readQuestion(broker, thread, live.run.id),
  ]);
  return { thread, replay, question };
}

async function readReplay(broker: Broker, located: Located): Promise<Replay> {
  const { attachment: view } = await watch(broker, located);
  let screen: Replay = { segments: [], partial: false };
  const replay = (given: Replay): void => {
    screen = given;
    if (!given.brief) view.detach();
  };
  await view.run({ replay, output: () => {}, reconnecting: () => view.detach() });
  return screen;
}

/** How a run ended, for one that is known to be over. */
export async function readExit(broker: Broker, place: Place, run: string): Promise<Omit<Exit, "fault">> {
  const { answer, stream } = await connect(broker, place, run, { op: "watch" });
  stream.destroy();
  return answer.kind === "exited" ? answer : { status: null, reason: "it made no thread", lastOutput: "" };
}

async function open(
  broker: Broker,
  thread: Thread,
  run: string,
  size: WindowSize | null,
  request: object,
): Promise<Attachment> {
  const connection = await connect(broker, thread, run, { ...request, ...size });
  const { answer } = connection;
  if (answer.kind !== "granted" && answer.kind !== "watching" && answer.kind !== "exited") {
    connection.stream.destroy();
    throw notGranted(thread, answer);
  }
  const again = answer.kind === "granted" ? { op: "rejoin", client: broker.client, epoch: answer.epoch } : request;
  return new KeeperAttachment(connection, size, shelfOf(broker, thread), async (now, detached) => {
    // A login that prompted or printed now would write across the run's screen.
    const quiet = broker.with(SILENT);
    // A detach gives up the login. It must not cut the connection, over which the last keys still have to go.
    await quiet.with({ signal: detached }).withHelper(thread.host, async () => {});
    const connecting = connect(quiet, thread, run, { ...again, ...now });
    return untilAborted(connecting, detached).catch((error: unknown) => {
      connecting.then(
        ({ stream }) => stream.destroy(),
        () => {},
      );
      throw error;
    });
  });
}

function shelfOf(broker: Broker, place: Place): ImageShelf {
  return {
    place: placeOf(place),
    sharesFiles: place.host === "local" && place.sandbox === null,
    async keep(image, { signal, onProgress }) {
      const { keepImage } = await import("./keep-image.js");
      return keepImage(broker.with({ ...SILENT, signal }), place, image, onProgress);
    },
  };
}

/** Sends the opening request and reads the keeper's answer. The stream is left paused. */
async function connect(
  broker: Broker,
  { host, sandbox }: Place,
  run: string,
  request: object,
): Promise<KeeperConnection> {
  const params = { sandbox, run, request: { v: KEEPER_VERSION, paced: true, ...request } };
  const { reply, stream } = await broker.open(host, "runs.connect", params);
  const decoder = new KeeperDecoder();

  if (reply.kind !== "connected") return { answer: reply, stream, decoder, early: [] };
  try {
    const [first, ...early] = await firstFrames(stream, decoder);
    const answer = grant.safeParse(first?.kind === "message" && first.value);
    if (!answer.success)
      throw new Refusal("failed", "The run's keeper is newer than this Mooring.", { kind: "upgrade_client" });
    return { answer: answer.data, stream, decoder, early };
  } catch (error) {
    stream.destroy();
    throw error;
  }
}

const ANSWER_WAIT_MS = 30_000;

function firstFrames(stream: Duplex, decoder: KeeperDecoder): Promise<KeeperFrame[]> {
  return new Promise((resolve, reject) => {
    const finish = (outcome: KeeperFrame[] | Error): void => {
      clearTimeout(timer);
      stream.pause().off("data", onData).off("end", onEnd).off("close", onEnd);
      if (Array.isArray(outcome)) resolve(outcome);
      else reject(outcome);
    };
    const onData = (chunk: Buffer): void => {
      try {
        const frames = decoder.push(chunk);
        if (frames.length) finish(frames);
      } catch (error) {
        finish(error as Error);
      }
    };
    const onEnd = (): void => finish(new Refusal("unreachable", "The run's keeper did not answer.", { kind: "retry" }));
    const timer = setTimeout(onEnd, ANSWER_WAIT_MS);
    stream.on("data", onData).on("end", onEnd).on("close", onEnd);
  });
}
