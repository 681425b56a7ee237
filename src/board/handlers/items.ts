import { MooringError } from "../../core/errors.js";
import type { Item } from "../operations/records.js";
import type { Checked } from "../operations/table.js";
import type { Row } from "../storage/tables.js";
import { type Call, given, type Handlers, iso, newestFirst, repositoryOf } from "./call.js";
import { endClaims, isOn, toClaim } from "./claim-rows.js";
import { recordEvent } from "./events.js";

type ItemRow = Row<"items">;

export function toItem(row: ItemRow): Item {
  return {
    repository: row.repository,
    key: row.key,
    title: row.title,
    definitionOfDone: row.definition_of_done,
    blockedBy: JSON.parse(row.blocked_by),
    state: row.closed_at === null ? "open" : "closed",
    openedBy: row.opened_by,
    openedAt: iso(row.opened_at),
    closedAt: iso(row.closed_at),
  };
}

function itemsOf(call: Call) {
  return call.db.selectFrom("items").where("repository", "=", repositoryOf(call));
}

function findItem(call: Call, key: string): Promise<ItemRow | undefined> {
  return itemsOf(call).selectAll().where("key", "=", key).executeTakeFirst();
}

/** Any key is an item: one that the board has not heard of is open, and has no description. */
export async function readItem(call: Call, key: string): Promise<Item> {
  const row = await findItem(call, key);
  if (row) return toItem(row);
  const blank = { title: null, definitionOfDone: null, openedBy: null, openedAt: null, closedAt: null };
  return { repository: repositoryOf(call), key, state: "open", blockedBy: [], ...blank };
}

/** The open item of this title, so that a retry opens no second one; or else the next free `task-N`. */
async function keyForTitle(call: Call, title: string | undefined): Promise<string> {
  if (!title) throw new MooringError("bad_usage", "Name an item, or give the title of a new one with --title.");
  const keys = itemsOf(call).select("key");
  const same = await keys.where("title", "=", title).where("closed_at", "is", null).orderBy("id").executeTakeFirst();
  if (same) return same.key;
  const taken = new Set((await keys.where("key", "like", "task-%").execute()).map(({ key }) => key));
  let number = taken.size + 1;
  while (taken.has(`task-${number}`)) number++;
  return `task-${number}`;
}

/** Sets the given parts of an item's description, and makes the item if need be. */
export async function describeItem(call: Call, input: Checked<"open_item">): Promise<ItemRow> {
  const key = input.item ?? (await keyForTitle(call, input.title));
  if (input.blockedBy?.includes(key)) throw new MooringError("bad_usage", `${key} cannot block itself.`);
  const description = given({
    title: input.title,
    definition_of_done: input.definitionOfDone,
    blocked_by: input.blockedBy && JSON.stringify([...new Set(input.blockedBy)]),
  });
  if (!(await findItem(call, key))) await recordEvent(call, "opened", { item: key, note: input.title });
  const origin = { repository: repositoryOf(call), key, opened_by: call.caller.person, opened_at: call.now };
  return call.db
    .insertInto("items")
    .values({ ...origin, blocked_by: "[]", ...description })
    .onConflict((conflict) => conflict.columns(["key", "repository"]).doUpdateSet({ key, ...description }))
    .returningAll()
    .executeTakeFirstOrThrow();
}

async function setClosed(call: Call, row: ItemRow, closed: boolean, note?: string): Promise<Item> {
  if (closed === (row.closed_at !== null)) return toItem(row);
  const closed_at = closed ? call.now : null;
  await call.db.updateTable("items").set({ closed_at }).where("id", "=", row.id).execute();
  await recordEvent(call, closed ? "closed" : "reopened", { item: row.key, note });
  return toItem({ ...row, closed_at });
}

export const itemHandlers: Handlers<"open_item" | "close_item" | "list_items"> = {
  async open_item(call, input) {
    return { item: await setClosed(call, await describeItem(call, input), false) };
  },

  async close_item(call, { item: key, note }) {
    const item = await setClosed(call, await describeItem(call, { item: key }), true, note);
    const claims = await endClaims(call, isOn(call, key), "closed");
    return { item, claims: claims.map((row) => toClaim(call, row)) };
  },

  async list_items({ db, repository }, { state, ...page }) {
    const query = db
      .selectFrom("items")
      .selectAll()
      .where((eb) => eb.and(given({ repository })))
      .where("closed_at", state === "open" ? "is" : "is not", null);
    const { rows, next } = await newestFirst(query, page);
    return { items: rows.map(toItem), next };
  },
};
