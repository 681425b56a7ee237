import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, word } from "./values.js";
import { objectId } from "./work.js";

const text = z.string().max(4096);

export const locatedCheckout = z.object({
  remote: text,
  branch: text.nullable().catch(null),
  head: text.nullable().catch(null),
  /** The directory's path from the checkout's root; "." for the root. */
  prefix: text,
});

/** `hasRoot` says whether it has the commit that was asked about. */
export const clone = z.object({ path: text.startsWith("/"), remote: text.nullable(), hasRoot: z.boolean() });
export type Clone = z.infer<typeof clone>;

export const requests = {
  locate: {
    params: z.object({ sandbox: word.nullable(), directories: z.array(text) }),
    reply: z.object({ checkouts: z.array(locatedCheckout.nullable().catch(null)) }),
  },
  /** The checkouts around the `likely` directories, and with `search` the others in the home. */
  find: {
    params: z.object({ likely: z.array(text), search: z.boolean(), root: word.nullable() }),
    reply: z.object({ clones: z.array(clone).max(200) }),
  },
  /** The newest of `commits` that the clone has, unless it is yet to be made. It refuses if `worktree` could not be added to it. */
  known: {
    params: z.object({ clone: text.nullable(), commits: z.array(word), worktree: word.nullable() }),
    reply: z.object({ commits: z.array(objectId).max(50) }),
  },
  vacancy: { params: z.object({ paths: z.array(text) }), reply: z.object({ path: text.startsWith("/").nullable() }) },
  /** Takes what `export.sh pack` prints. `script` is `import.sh`. */
  clone: {
    params: z.object({ folder: text, script: z.string(), mode: z.enum(["work", "commits"]) }),
    reply: nothing,
    stream: "bytes",
  },
} satisfies Requests;
