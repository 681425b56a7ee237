import { toMooringError } from "../../core/errors.js";
import { counted } from "../../core/text.js";
import { countUnsaved } from "../../workspaces/survey.js";
import type { Broker } from "../broker.js";
import type { Journey } from "./landing.js";
import { withSender } from "./sender.js";

/** A sentence, if a thread has moved without work that only its old checkout has. The move stands whatever git says. */
export async function describeStayingWork(broker: Broker, { located, checkout, landing }: Journey): Promise<string[]> {
  if (landing.work || !checkout) return [];
  try {
    return await withSender(broker, located, checkout, async ({ workspace }) => {
      const { changes, commits } = await countUnsaved(workspace);
      const parts = [changes && counted(changes, "uncommitted change"), commits && counted(commits, "unpushed commit")];
      if (changes + commits === 0) return [];
      const verb = changes + commits === 1 ? "stays" : "stay";
      return [
        `${parts.filter(Boolean).join(" and ")} ${verb} behind in ${workspace.label}; --with-work takes work along.`,
      ];
    });
  } catch (error) {
    broker.trace(`${located.host}: ${checkout.root} cannot be read: ${toMooringError(error).message}`);
    return [`Its checkout stays behind, with whatever is uncommitted there: ${checkout.root}.`];
  }
}
