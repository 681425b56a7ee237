import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing } from "./values.js";

export const requests = {
  connect: { params: z.object({ port: z.int() }), reply: nothing, stream: "bytes" },
} satisfies Requests;
