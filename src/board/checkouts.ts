import * as z from "zod";
import type { Broker } from "../broker/broker.js";
import * as value from "./operations/values.js";

/** A checkout in the board's own spelling. */
const checkout = z.object({
  remote: value.repository,
  branch: value.key().nullable().catch(null),
  head: value.key().nullable().catch(null),
  /** The directory's path from the checkout's root; "." for the root. */
  prefix: z.string(),
});

export type Checkout = z.infer<typeof checkout>;

/** The checkouts of those directories, on a host or in its sandbox, that lie in one with a remote. */
export async function locateCheckouts(
  broker: Broker,
  { host, sandbox }: { host: string; sandbox: string | null },
  wanted: string[],
): Promise<Map<string, Checkout>> {
  const directories = [...new Set(wanted)];
  if (directories.length === 0) return new Map();
  const { checkouts } = await broker.ask(host, "checkouts.locate", { sandbox, directories });
  const found = new Map<string, Checkout>();
  for (const [index, directory] of directories.entries()) {
    const { data } = checkout.safeParse(checkouts[index]);
    if (data) found.set(directory, data);
  }
  return found;
}
