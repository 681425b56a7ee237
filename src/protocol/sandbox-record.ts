import * as z from "zod";

/** Of a SHA-256 id, the first 40 digits. */
const recordedId = z.string().regex(/^[0-9a-f]{40}$/);

/** What the user asked of a sandbox. A key that is absent has its default. */
const specSchema = z.looseObject({
  /** The user's own image, in place of one built from `base` and `harnesses`. */
  image: z.string().optional(),
  base: z.string().optional(),
  /** Names, each perhaps with `@VERSION`. */
  harnesses: z.array(z.string()).optional(),
  cpus: z.number().optional(),
  memoryBytes: z.number().optional(),
  network: z.enum(["default", "none"]).optional(),
  idleMs: z.number().optional(),
});
export type Spec = z.infer<typeof specSchema>;

/** `sandbox.json` on the host, which every client shares. */
export const sandboxRecord = z.object({
  engine: z.object({ socket: z.string(), rootless: z.boolean(), selinux: z.boolean(), userns: z.boolean() }).nullish(),
  /** Absent until the first container has been made. */
  spec: specSchema.optional(),
  /** The keys of `spec` that a flag has set, which settings therefore leave alone. */
  pinned: z.array(z.string()).default([]),
  /** The limits of `spec` that the engine left out of the container. */
  dropped: z.array(z.string()).optional(),
  /** The container's own variables. */
  environment: z.record(z.string(), z.string()).optional(),
  /** The variables that were passed in, each with a salted digest of its value. */
  variables: z.record(z.string(), z.string()).default({}),
  /** The harnesses whose login is borrowed from the host. */
  borrowed: z.array(z.string()).default([]),
  /** What `--from` was given, the tree that it led to, and the commit under that. Earlier releases noted no commit. */
  origin: z.object({ source: z.string(), tree: recordedId, commit: recordedId.nullish() }).optional(),
  /** Commits and trees that exist outside the sandbox too, oldest first. */
  delivered: z.array(recordedId).default([]),
});
export type SandboxRecord = z.infer<typeof sandboxRecord>;
