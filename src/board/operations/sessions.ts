import * as z from "zod";
import type { Operation } from "./operation.js";
import * as record from "./records.js";
import * as value from "./values.js";

const session = value.id.describe("the session's id");
const at = value.time.optional().describe("when the session was last active, if that was before now");

const details = {
  title: value.title.nullish().describe("what the session is doing"),
  branch: value.key().nullish().describe("its git branch"),
  head: value.key().nullish().describe("its head commit"),
  item: value.item.nullish(),
  pullRequest: value.key().nullish().describe("its pull request"),
  host: value.key().nullish().describe("the machine that it runs on"),
  run: value.key().nullish().describe("its run; claims made by that run become the session's"),
  usage: z
    .array(value.usage)
    .max(value.LIMITS.modelsPerCall)
    .optional()
    .describe("totals so far, which replace those of the same model"),
  result: value.note.nullish().describe("what came of it"),
  at,
};

export const sessionOperations = {
  start_session: {
    summary: "start a session, or return the one that has this harness id",
    command: "session start <harness> [harnessId]",
    method: "POST",
    path: "/v1/sessions",
    scope: "write",
    input: z.strictObject({
      repository: value.repository.optional(),
      harness: value.key(64).describe("the agent program, such as claude"),
      harnessId: value.key().optional().describe("the harness's own id for the thread"),
      parent: value.id.optional().describe("for a subagent, the session that started it"),
      startedAt: value.time.optional().describe("when it began, if that was before now"),
      reopen: z.boolean().optional().describe("revive it even if it was ended on purpose"),
      ...details,
    }),
    output: z.object({ session: record.session, created: z.boolean() }),
  },
  update_session: {
    summary: "change a session's details; with none, just a heartbeat",
    command: "session update <session>",
    method: "PATCH",
    path: "/v1/sessions/{session}",
    scope: "write",
    overwrites: true,
    input: z.strictObject({ session, ...details }),
    output: z.object({ session: record.session }),
  },
  end_session: {
    summary: "end a session, its subagents and their claims",
    command: "session end <session>",
    method: "POST",
    path: "/v1/sessions/{session}/end",
    scope: "write",
    overwrites: true,
    input: z.strictObject({ session, result: details.result }),
    output: z.object({ session: record.session }),
  },
  get_session: {
    summary: "show a session, its subagents and what it touched",
    command: "session show <session>",
    method: "GET",
    path: "/v1/sessions/{session}",
    scope: "read",
    input: z.strictObject({ session }),
    output: z.object({ session: record.session, subagents: z.array(record.session), touched: record.touched }),
  },
  list_sessions: {
    summary: "list sessions, newest first",
    command: "sessions",
    method: "GET",
    path: "/v1/sessions",
    scope: "read",
    input: z.strictObject({
      repository: value.repository.optional(),
      state: z.enum(value.SESSION_STATES).optional().describe("only those in this state"),
      harness: value.key().optional().describe("only this harness's"),
      person: value.key().optional().describe("only this person's"),
      item: value.key().optional().describe("only those that work on or touched this item"),
      pullRequest: value.key().optional().describe("only those that work on or touched this pull request"),
      path: value.path.optional().describe("only those that touched this file, or one in this folder"),
      ...value.page,
    }),
    output: z.object({ sessions: z.array(record.session), next: record.next }),
  },
  add_entries: {
    summary: "record a session's entries and what it touched",
    command: "report <session>",
    method: "POST",
    path: "/v1/sessions/{session}/entries",
    scope: "write",
    input: z.strictObject({
      session,
      entries: z.array(value.entry).max(value.LIMITS.entriesPerCall).default([]).describe("entries, oldest first"),
      files: value.touched(value.path).describe("files that it changed, from the repository's root"),
      commits: value.touched(value.key()).describe("commits that it made"),
      branches: value.touched(value.key()).describe("branches that it touched"),
      pullRequests: value.touched(value.key()).describe("pull requests that it touched"),
      items: value.touched(value.key()).describe("work items that it touched"),
      at,
    }),
    output: z.object({
      recorded: value.count,
      sequences: z.array(value.id).describe("each entry's sequence number, whether new or already recorded"),
      overlaps: z.array(record.overlap).describe("the overlaps that this call found"),
    }),
  },
  list_entries: {
    summary: "read a session's entries in order",
    command: "entries <session>",
    method: "GET",
    path: "/v1/sessions/{session}/entries",
    scope: "read",
    input: z.strictObject({
      session,
      after: value.count.default(0).describe("start after this sequence number"),
      limit: value.limit,
    }),
    output: z.object({ entries: z.array(record.entry), next: record.next }),
  },
  list_updates: {
    summary: "read a session's unacknowledged overlaps and news of its items; reading acknowledges nothing",
    command: "updates <session>",
    method: "GET",
    path: "/v1/sessions/{session}/updates",
    scope: "read",
    input: z.strictObject({ session, limit: value.limit }),
    output: z.object({ updates: z.array(record.event), more: z.boolean() }),
  },
  acknowledge_updates: {
    summary: "acknowledge a session's updates up to and including one",
    command: "acknowledge <session> <through>",
    method: "POST",
    path: "/v1/sessions/{session}/acknowledge",
    scope: "write",
    input: z.strictObject({ session, through: value.id.describe("the id of the last update that was dealt with") }),
    output: z.object({ acknowledged: value.count }),
  },
  list_overlaps: {
    summary: "list files that two sessions have both touched, newest first",
    command: "overlaps",
    method: "GET",
    path: "/v1/overlaps",
    scope: "read",
    input: z.strictObject({
      repository: value.repository.optional(),
      session: value.id.optional().describe("only this session's"),
      all: z.boolean().optional().describe("include those in which a session has ended"),
      ...value.page,
    }),
    output: z.object({ overlaps: z.array(record.overlap), next: record.next }),
  },
  list_events: {
    summary: "list what has happened, newest first",
    command: "events",
    method: "GET",
    path: "/v1/events",
    scope: "read",
    input: z.strictObject({
      repository: value.repository.optional(),
      item: value.key().optional().describe("only this item's"),
      ...value.page,
    }),
    output: z.object({ events: z.array(record.event), next: record.next }),
  },
} satisfies Record<string, Operation>;
