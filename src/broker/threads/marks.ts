import type { Catalog } from "../../catalog/catalog.js";
import { hasCode, type MooringError, toMooringError } from "../../core/errors.js";
import { checkName, parseThreadName } from "../../core/names.js";
import { wordRemedies, wordWarning } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { MarkChanges } from "../../protocol/marks.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { addressOf, resolveThread } from "./resolve.js";

/** Gives the thread a name, or with null takes its name away. */
export async function renameThread(broker: Broker, text: string, typed: string | null): Promise<Thread> {
  const name = typed === null ? null : checkName(typed);
  const thread = await changeMarks(broker, (await resolveThread(broker, text)).thread, { name }, "renamed");
  await warnOfNamesakes(broker, thread);
  return thread;
}

export async function pinThreads(
  broker: Broker,
  names: string[],
  pinned: boolean,
): Promise<{ threads: Thread[]; errors: MooringError[] }> {
  const threads = new Map<string, Thread>();
  const errors: MooringError[] = [];
  for (const name of names) {
    try {
      const { thread } = await resolveThread(broker, name);
      threads.set(thread.ref, await changeMarks(broker, thread, { pinned }, pinned ? "pinned" : "unpinned"));
    } catch (error) {
      broker.context.signal?.throwIfAborted();
      errors.push(toMooringError(error));
    }
  }
  return { threads: [...threads.values()], errors };
}

/** Notes that a person has seen what the thread has done so far. Whatever shows it goes on if this fails. */
export async function markRead(broker: Broker, thread: Thread): Promise<void> {
  if (thread.id === null) return;
  await broker.ask(thread.host, "marks.read", addressOf(thread)).catch((error: unknown) => {
    broker.trace(`The thread was not marked as read: ${toMooringError(error).message}`);
  });
}

/** Says so if the thread's name alone does not lead to it, on its own host or by what the others last said. */
export async function warnOfNamesakes(broker: Broker, thread: Thread): Promise<void> {
  const { host, name } = thread;
  if (name === null) return;
  const hint = wordRemedies([{ kind: "other_name", thread }]);
  const isShared = await resolveThread(broker, `${host}:${name}`).then(
    ({ thread: found }) => found.ref !== thread.ref && !(thread.run && found.run?.id === thread.run.id),
    (error: unknown) => hasCode(error, "ambiguous"),
  );
  if (isShared) return broker.warn(`Another thread on ${host} has ${name} as its name, or in its id.\n  ${hint}`);
  const others = (await broker.hosts()).filter((other) => other !== host);
  await withCatalog(broker, (catalog) => {
    const account = catalog.host(host)?.account;
    const other = others.find((one) => catalog.host(one)?.account !== account && catalog.knows(one, name));
    if (other)
      broker.warn(`A thread on ${other} has ${name} as its name, or in its id. Call this one ${host}:${name}.`);
  });
}

async function changeMarks(broker: Broker, thread: Thread, changes: MarkChanges, verb: string): Promise<Thread> {
  const { storeKey } = addressOf(thread);
  const request = { storeKey, id: thread.id, run: thread.run?.id ?? null, changes };
  const { warnings, ...changed } = await broker.change(thread.host, "marks.change", request).catch((error: unknown) => {
    throw explain(error, thread, verb);
  });
  for (const warning of warnings) broker.warn(`${thread.host}: ${wordWarning(warning, thread.host)}`);
  const marks = { ...changed, unread: thread.unread };
  await withCatalog(broker, (catalog) =>
    catalog.noteMarks(thread.host, storeKey, parseThreadName(thread.ref).id, marks),
  );
  return { ...thread, ...changed };
}

/** The catalog is only a cache, so its failure fails nothing. */
async function withCatalog(broker: Broker, use: (catalog: Catalog) => void): Promise<void> {
  try {
    use(await broker.catalog());
  } catch (error) {
    broker.trace(`The catalog was not used: ${toMooringError(error).message}`);
  }
}
