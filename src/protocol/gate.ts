import type { Requests } from "./request.js";
import { launch } from "./runs.js";
import { nothing } from "./values.js";

export const requests = {
  run: { params: launch, reply: nothing, stream: "bytes" },
} satisfies Requests;
