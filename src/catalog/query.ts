import type { Thread } from "../core/thread.js";
import type { Catalog, KnownHost, Row } from "./catalog.js";
import { iterateRows } from "./rows.js";
import { type Shown, toThread } from "./to-thread.js";

export interface ThreadFilter {
  harness?: string;
  /** Only threads that have a writer, or may. */
  live?: boolean;
  /** Only threads that need a person. */
  waiting?: boolean;
  /** Only threads launched in one of these directories or under it. `~` is each host's own home. */
  directories?: string[];
  /** Only threads changed within this long. */
  sinceMs?: number;
  /** Archived, empty and subagent threads too. */
  all?: boolean;
  limit?: number;
}

export interface Selected {
  /** Null for a live thread that its store does not hold yet. */
  rowId: number | null;
  thread: Thread;
}

const COLUMNS = "rowId, store, id, title, directory, branch, createdMs, updatedMs, kind, archived, empty, parent";
type Picked = Shown & Pick<Row, "rowId" | "store">;

/** A host's threads that pass the filter, in no order; with `rowIds`, only among those. A limit keeps all pinned ones. */
export function selectThreads(catalog: Catalog, host: KnownHost, filter: ThreadFilter, rowIds?: number[]): Selected[] {
  const sites = new Map(host.stores.map((site) => [site.key, site]));
  const live = new Map(host.live.map((one) => [`${one.store} ${one.id ?? one.run?.id}`, one]));
  const interrupted = new Set(host.interrupted?.map(({ storeKey, id }) => `${storeKey} ${id}`));
  const findRow = catalog.db
    .prepare<unknown[], number>("SELECT rowId FROM threads WHERE host = ? AND store = ? AND id = ?")
    .pluck();
  const liveRows = [...live.values()].map((one) => ({ one, rowId: findRow.get(host.name, one.store, one.id) }));
  const marked = new Map(host.marked?.map(({ storeKey, id, marks }) => [`${storeKey} ${id}`, marks]));
  const pinned = (host.marked ?? []).flatMap(({ storeKey, id, marks }) =>
    marks.pinned ? (findRow.get(host.name, storeKey, id) ?? []) : [],
  );
  const directories = filter.directories?.map((path) => path.replace(/^~(?=\/|$)/, host.home).replace(/\/+$/, ""));
  const cutoffMs = filter.sinceMs === undefined ? 0 : Date.now() + clockErrorMs(host) - filter.sinceMs;

  const isLive = "rowId IN (SELECT value FROM json_each(@live))";
  const conditions = [
    // The plus signs keep SQLite on the index of times, which makes a limit cheap.
    rowIds
      ? "+host = @host AND rowId IN (SELECT value FROM json_each(@rowIds))"
      : `${filter.limit ? "+" : ""}host = @host`,
    "updatedMs >= @cutoffMs",
    filter.harness && "harness = @harness",
    filter.live && `(${isLive} OR store IN (SELECT value FROM json_each(@blind)))`,
    filter.waiting && "rowId IN (SELECT value FROM json_each(@waiting))",
    !filter.all &&
      `((kind != 'subagent' AND (archived + empty = 0 OR ${isLive})) OR rowId IN (SELECT value FROM json_each(@shown)))`,
    directories &&
      "EXISTS (SELECT 1 FROM json_each(@directories) WHERE substr(directory || '/', 1, length(value) + 1) = value || '/')",
  ];
  const sql = `SELECT ${COLUMNS} FROM threads WHERE ${conditions.filter(Boolean).join(" AND ")} ORDER BY updatedMs DESC LIMIT @limit`;
  const rows = iterateRows<Picked>(catalog.db.prepare(sql), {
    host: host.name,
    cutoffMs,
    harness: filter.harness ?? null,
    limit: filter.limit ?? -1,
    live: JSON.stringify(liveRows.flatMap(({ rowId }) => rowId ?? [])),
    waiting: JSON.stringify(liveRows.flatMap(({ one, rowId }) => (one.activity === "waiting" && rowId) || [])),
    shown: JSON.stringify([
      ...pinned,
      ...liveRows.flatMap(({ one, rowId }) => (one.run?.thread === one.id && rowId) || []),
    ]),
    blind: JSON.stringify(host.stores.flatMap(({ key, blind }) => (blind ? key : []))),
    rowIds: JSON.stringify(rowIds ?? []),
    directories: JSON.stringify(directories ?? []),
  });

  const selected: Selected[] = [];
  for (const row of rows) {
    const site = sites.get(row.store);
    if (!site) continue;
    const address = `${row.store} ${row.id}`;
    const status = live.get(address);
    const thread = toThread(host.name, site, row, status, host.worktrees, marked.get(address));
    if (site.blind && !status) Object.assign(thread, { state: "unknown", reason: site.blind });
    if (thread.state === "saved" && interrupted.size > 0) thread.interrupted = interrupted.has(address);
    selected.push({ rowId: row.rowId, thread });
  }
  if (rowIds) return selected;
  if (filter.limit && pinned.length > 0) {
    const beyondLimit = pinned.filter((rowId) => !selected.some((one) => one.rowId === rowId));
    selected.push(...selectThreads(catalog, host, filter, beyondLimit));
  }
  for (const { one, rowId } of liveRows) {
    const site = sites.get(one.store);
    // A harness can hold locks on ids that it never uses.
    const isOnScreen = one.run ? one.run.thread === one.id : one.state !== "unknown";
    if (rowId !== undefined || !site || !isOnScreen || (filter.harness && filter.harness !== site.harness)) continue;
    if (directories && !directories.some((path) => `${one.directory}/`.startsWith(`${path}/`))) continue;
    if (filter.waiting && one.activity !== "waiting") continue;
    const marks = marked.get(`${one.store} ${one.id ?? one.run?.id}`);
    selected.push({ rowId: null, thread: toThread(host.name, site, null, one, host.worktrees, marks) });
  }
  return selected;
}

/** How far the host's clock was ahead of ours at its last answer; zero unless that is well beyond any delay. */
export function clockErrorMs(host: KnownHost): number {
  const errorMs = host.nowMs - host.refreshedMs;
  return Math.abs(errorMs) > 300_000 ? errorMs : 0;
}

/** The rows of a host's threads whose title or name has the word, in any case. */
export function findRowsTitled(catalog: Catalog, host: KnownHost, word: string): number[] {
  const has = (text: string | null): boolean => text?.toLowerCase().includes(word.toLowerCase()) ?? false;
  const named = new Set(
    host.marked?.flatMap(({ storeKey, id, marks }) => (has(marks.name) ? `${storeKey} ${id}` : [])),
  );
  const all = catalog.db.prepare("SELECT rowId, store, id, title FROM threads WHERE host = @host");
  const rowIds: number[] = [];
  for (const { rowId, store, id, title } of iterateRows<Picked>(all, { host: host.name })) {
    if (has(title) || named.has(`${store} ${id}`)) rowIds.push(rowId);
  }
  return rowIds;
}

/** The rows of a host's threads, last changed first. A negative limit is none. */
export function newestRowIds(catalog: Catalog, host: string, limit: number): number[] {
  const newest = "SELECT rowId FROM threads WHERE host = ? ORDER BY updatedMs DESC LIMIT ?";
  return catalog.db.prepare<[string, number], number>(newest).pluck().all(host, limit);
}
