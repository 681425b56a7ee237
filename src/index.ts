export { createMooring } from "./api/library.js";
export type { Mooring, MooringOptions } from "./api/library-types.js";
export { type ErrorCode, MooringError } from "./core/errors.js";
export type { Listing, Thread, ThreadChange } from "./core/thread.js";
