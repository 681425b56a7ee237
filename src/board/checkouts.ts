import * as z from "zod";
import type { Broker } from "../broker/broker.js";
import * as value from "./operations/values.js";

const checkout = z.object({
  remote: value.repository,
  branch: value.key().nullable().catch(null),
  head: value.key().nullable().catch(null),
  /** The directory's path from the checkout's root; "." for the root. */
  prefix: z.string().max(4096),
});
const reply = z.object({ checkouts: z.array(checkout.nullable().catch(null)) });

export type Checkout = z.infer<typeof checkout>;

/** The checkouts of those directories, on a host or in its sandbox, that lie in one with a remote. */
export async function locateCheckouts(
  broker: Broker,
  { host, sandbox }: { host: string; sandbox: string | null },
  wanted: string[],
): Promise<Map<string, Checkout>> {
  const directories = [...new Set(wanted)];
  if (directories.length === 0) return new Map();
  const { checkouts } = await broker.call(host, "checkouts.locate", { sandbox, directories }, reply);
  return new Map(directories.flatMap((directory, index) => (checkouts[index] ? [[directory, checkouts[index]]] : [])));
}
