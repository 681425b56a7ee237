import * as z from "zod";
import type { Operation } from "./operation.js";
import * as record from "./records.js";
import * as value from "./values.js";

const repository = value.repository.optional();
const named = { item: value.item, repository };

const description = {
  item: value.item.optional().describe("a work item's key, such as acme/web#12; leave out to open one by title"),
  repository,
  title: value.title.trim().min(1).optional().describe("the item's title"),
  definitionOfDone: value.note.optional().describe("what must hold for it to be done"),
  blockedBy: z.array(value.key()).max(50).optional().describe("the items that block it"),
};

const holder = {
  session: value.id.optional().describe("the session that holds the claim, and whose heartbeats renew it"),
  agent: value.key().optional().describe("a name that tells apart one person's agents that have no session"),
};

const held = { ...named, ...holder, claim: value.id.optional().describe("the claim's id, where there are several") };

export const itemOperations = {
  claim_item: {
    summary: "claim a work item, or renew the claim; other claims are listed, and never refuse it",
    command: "claim [item]",
    method: "POST",
    path: "/v1/claims",
    scope: "write",
    aboutItem: true,
    input: z.strictObject({
      ...description,
      ...holder,
      minutes: z.int().min(1).max(value.LIMITS.claimMinutes).optional().describe("how long it lasts (default: 30)"),
      note: value.note.optional().describe("what you mean to do"),
    }),
    output: z.object({
      claim: record.claim,
      renewed: z.boolean(),
      item: record.item,
      others: z.array(record.claim),
      handOffs: z.array(record.handOff).describe("notes left for this claim by earlier ones"),
    }),
  },
  list_claims: {
    summary: "list claims, newest first",
    command: "claims",
    method: "GET",
    path: "/v1/claims",
    scope: "read",
    input: z.strictObject({
      repository,
      item: value.key().optional().describe("only those on this item"),
      person: value.key().optional().describe("only this person's"),
      all: z.boolean().optional().describe("include those that have ended"),
      ...value.page,
    }),
    output: z.object({ claims: z.array(record.claim), next: record.next }),
  },
  release_claim: {
    summary: "give up a claim",
    command: "release <item>",
    method: "POST",
    path: "/v1/claims/release",
    scope: "write",
    overwrites: true,
    aboutItem: true,
    input: z.strictObject(held),
    output: z.object({ claim: record.claim.nullable().describe("null if nobody had a claim on it") }),
  },
  hand_off_claim: {
    summary: "give up a claim, and leave a note for the next one",
    command: "hand-off <item>",
    method: "POST",
    path: "/v1/claims/hand-off",
    scope: "write",
    overwrites: true,
    aboutItem: true,
    input: z.strictObject({ ...held, note: value.note.trim().min(1).describe("what is done and what is left") }),
    output: z.object({ claim: record.claim }),
  },
  get_work: {
    summary: "show what is needed to work on an item: claims, sessions, blockers, overlaps and recent events",
    command: "work <item>",
    method: "GET",
    path: "/v1/work",
    scope: "read",
    aboutItem: true,
    input: z.strictObject({ ...named, session: value.id.optional().describe("the session that asks") }),
    output: record.work,
  },
  open_item: {
    summary: "open a work item, describe one, or reopen it",
    command: "open [item]",
    method: "POST",
    path: "/v1/items",
    scope: "write",
    overwrites: true,
    aboutItem: true,
    input: z.strictObject(description),
    output: z.object({ item: record.item }),
  },
  close_item: {
    summary: "close a work item, which ends its claims",
    command: "close <item>",
    method: "POST",
    path: "/v1/items/close",
    scope: "write",
    overwrites: true,
    aboutItem: true,
    input: z.strictObject({ ...named, note: value.note.optional().describe("how it ended") }),
    output: z.object({ item: record.item, claims: z.array(record.claim) }),
  },
  list_items: {
    summary: "list work items, newest first",
    command: "items",
    method: "GET",
    path: "/v1/items",
    scope: "read",
    input: z.strictObject({
      repository,
      state: z.enum(value.ITEM_STATES).default("open").describe("only those in this state"),
      ...value.page,
    }),
    output: z.object({ items: z.array(record.item), next: record.next }),
  },
} satisfies Record<string, Operation>;
