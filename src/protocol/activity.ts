import type { Requests } from "./request.js";
import { nothing } from "./values.js";

export const requests = {
  follow: { params: nothing, reply: nothing, stream: "bytes" },
} satisfies Requests;
