import { hasCode } from "../../core/errors.js";
import { parseThreadName } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Broker } from "../broker.js";
import { resolveThread } from "../threads/resolve.js";
import { chooseHarness } from "./launch.js";
import { newThread } from "./new.js";
import { type ResumeOptions, type Running, resumeThread } from "./resume.js";

/** Resumes a thread of a harness that has no store. Mooring cannot look it up, so it need not have seen it before. */
export async function resumeById(
  broker: Broker,
  harness: string,
  text: string,
  options: ResumeOptions,
): Promise<Running> {
  if (!(await chooseHarness(broker, harness, options)).harness.storeless) {
    throw new Refusal("bad_usage", `${harness}'s threads are found in its store.`, {
      kind: "leave_out",
      flag: "--harness",
    });
  }
  const { host, id } = parseThreadName(text);
  if (!host)
    throw new Refusal("bad_usage", "With --harness, name the host too.", {
      kind: "name_host",
      name: id,
      host: "local",
    });
  const known = await resolveThread(broker, text).catch((error: unknown) => {
    if (!hasCode(error, "not_found")) throw error;
  });
  if (known?.thread.harness === harness && known.thread.id === id) return resumeThread(broker, known, options);
  return newThread(broker, { ...options, host, harness, id });
}
