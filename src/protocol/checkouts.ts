import * as z from "zod";
import type { Requests } from "./request.js";
import { word } from "./values.js";

const text = z.string().max(4096);

export const locatedCheckout = z.object({
  remote: text,
  branch: text.nullable().catch(null),
  head: text.nullable().catch(null),
  /** The directory's path from the checkout's root; "." for the root. */
  prefix: text,
});

export const requests = {
  locate: {
    params: z.object({ sandbox: word.nullable(), directories: z.array(text) }),
    reply: z.object({ checkouts: z.array(locatedCheckout.nullable().catch(null)) }),
  },
} satisfies Requests;
