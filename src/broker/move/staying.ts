import { toMooringError } from "../../core/errors.js";
import { counted } from "../../core/text.js";
import { onHost } from "../../workspaces/on-host.js";
import { countUnsaved, readHistory } from "../../workspaces/survey.js";
import type { Workspace } from "../../workspaces/workspace.js";
import type { Broker } from "../broker.js";
import type { Journey } from "./landing.js";

const REMINDER = "--with-work takes work along";

/** A sentence, if a thread has moved to `host` without work that only its old place has. It never fails the move. */
export async function describeStayingWork(broker: Broker, journey: Journey, host: string): Promise<string[]> {
  const { located, checkout, landing } = journey;
  const { sandbox } = located.site;
  if (landing.work) return [];
  // Counting it would start the container, and wait for whatever the workspace makes git do.
  if (sandbox !== null) return [`The work in the sandbox ${located.host}:${sandbox} stays behind; ${REMINDER}.`];
  if (!checkout) return [];
  const place = `${located.host}:${checkout.root}`;
  try {
    const { changes, commits } = await broker.withHelper(located.host, (helper) =>
      countStaying(broker, onHost(helper, checkout.root), journey, host),
    );
    if (changes + commits === 0) return [];
    const parts = [changes && counted(changes, "uncommitted change"), commits && counted(commits, "unpushed commit")];
    const verb = changes + commits === 1 ? "stays" : "stay";
    return [`${parts.filter(Boolean).join(" and ")} ${verb} behind in ${place}; ${REMINDER}.`];
  } catch (error) {
    broker.trace(`${place} cannot be read: ${toMooringError(error).message}`);
    return [`Whatever is uncommitted in ${place} stays behind; ${REMINDER}.`];
  }
}

/** A commit that the thread's new checkout has is not left behind, pushed or not. */
async function countStaying(broker: Broker, source: Workspace, { to, landing }: Journey, host: string) {
  const unsaved = await countUnsaved(source, []);
  if (unsaved.commits === 0 || to.sandbox !== null) return unsaved;
  const { commits } = await readHistory(source);
  const known = await broker.ask(host, "checkouts.known", { clone: landing.directory, commits, worktree: null });
  return known.commits.length > 0 ? countUnsaved(source, known.commits) : unsaved;
}
