import type { Requests } from "./request.js";

export const requests = {} satisfies Requests;
