import * as z from "zod";
import type { Requests } from "./request.js";
import { noticeReceiver } from "./runs.js";
import { nothing, remedy, word } from "./values.js";

/** A `note` is about something optional. */
export const checkStatus = z.enum(["ok", "note", "warning", "fault"]);

export const check = z.object({
  name: z.string().max(64),
  status: checkStatus,
  detail: z.string().max(8000),
  remedy: remedy.nullable(),
  /** Of a harness, as numbers with dots. */
  version: z.string().max(64).optional(),
});

export const requests = {
  /** `harnesses` maps each name to its program. */
  examine: { params: z.object({ harnesses: z.record(word, word) }), reply: z.array(check).max(200) },
  /** With `test`, it posts a notice there first. */
  notices: { params: z.object({ test: noticeReceiver.nullable() }), reply: z.array(check).max(200) },
  /** Rebuilds the ledger if it is damaged or has lost entries, and says what it did. Safe to repeat. */
  repair: { params: nothing, reply: z.array(check).max(200) },
} satisfies Requests;
