import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import { diffWork } from "../../workspaces/diff.js";
import { Git } from "../../workspaces/git.js";
import { onClient } from "../../workspaces/on-client.js";
import { type Pulled, pullWork } from "../../workspaces/pull.js";
import { choosePush, type Pushed, pushWork } from "../../workspaces/push.js";
import type { Broker } from "../broker.js";
import { type Subject, withWork } from "./find-work.js";

/** A result, with the thread or the sandbox that it is about. */
export type About<Result> = ({ thread: Thread } | { host: string; name: string }) & Result;

export async function diffCode(broker: Broker, subject: Subject, stat: boolean): Promise<About<{ diff: string }>> {
  return about(subject, { diff: await withWork(broker, subject, (work) => diffWork(work, stat)) });
}

/** Brings the work to a branch of the repository that `directory` is in. */
export async function pullCode(
  broker: Broker,
  subject: Subject,
  directory: string,
  branch?: string,
): Promise<About<Pulled>> {
  const git = await openRepository(directory, "enter_checkout");
  const pulled = await withWork(broker, subject, (work) =>
    pullWork(work, git, branch ?? `mooring/${work.name}`, (text) => broker.warn(text)),
  );
  return about(subject, pulled);
}

/** Gives the agent's repository the HEAD of the one that `directory` is in, as a branch. */
export async function pushCode(
  broker: Broker,
  { thread }: { thread: Thread },
  directory: string,
  branch?: string,
): Promise<{ thread: Thread } & Pushed> {
  const git = await openRepository(directory, "enter_same_repository");
  const target = await choosePush(git, branch);
  const pushed = await withWork(broker, { thread }, (work) =>
    pushWork(work, git, target, broker.client.id, (text) => broker.warn(text)),
  );
  return { thread, ...pushed };
}

async function openRepository(directory: string, kind: "enter_checkout" | "enter_same_repository"): Promise<Git> {
  const here = onClient(directory);
  // Below the root, `git index-pack` finds none of the repository's objects.
  const up = await new Git(here).try(["rev-parse", "--show-cdup"]);
  if (up.ok) return new Git(here.at(up.stdout));
  throw new Refusal("bad_usage", `${directory} is not in a git repository.`, { kind });
}

function about<Result>(subject: Subject, result: Result): About<Result> {
  return { ...("thread" in subject ? { thread: subject.thread } : subject), ...result };
}
