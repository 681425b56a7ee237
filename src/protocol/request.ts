import type { ZodType } from "zod";

/**
 * One request to the helper. The client checks each reply against its schema. Parameters are checked by the compilers
 * alone, since a client only ever speaks to the helper that it uploaded itself.
 */
export interface Request {
  params: ZodType;
  reply: ZodType;
  /** Present if a stream follows the reply: raw bytes, or one JSON value of this schema a line. */
  stream?: "bytes" | ZodType;
}

/** The requests of one file, by the names of the functions in the helper's `ops/` module of the same name. */
export type Requests = Record<string, Request>;
