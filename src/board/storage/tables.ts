/** The board's tables, as the newest migration leaves them. Times are milliseconds since 1970. */
import type { Generated, Kysely, Selectable } from "kysely";
import type { Scope } from "../operations/operation.js";
import type { BoardEvent } from "../operations/records.js";
import type { ENTRY_KINDS, TOUCH_KINDS } from "../operations/values.js";

interface Sessions {
  id: Generated<number>;
  repository: string;
  harness: string;
  harness_id: string;
  person: string;
  /** The ids of its ancestors, root first, each followed by a slash. */
  lineage: string;
  host: string | null;
  run: string | null;
  title: string | null;
  branch: string | null;
  head: string | null;
  item: string | null;
  pull_request: string | null;
  result: string | null;
  /** JSON: the reported usage, one element a model. */
  usage: string;
  entries: number;
  /** The id of the last event that it needs no more. */
  acknowledged: number;
  started_at: number;
  last_seen_at: number;
  /** Set only when it was ended on purpose. */
  ended_at: number | null;
  ended_by: string | null;
}

interface Entries {
  session: number;
  sequence: number;
  kind: (typeof ENTRY_KINDS)[number];
  text: string;
  key: string | null;
  name: string | null;
  at: number;
}

interface Touches {
  session: number;
  kind: (typeof TOUCH_KINDS)[number];
  value: string;
}

interface Events {
  id: Generated<number>;
  repository: string;
  kind: BoardEvent["kind"];
  at: number;
  person: string | null;
  item: string | null;
  session: number | null;
  /** Of an overlap, the session with the higher id. */
  other_session: number | null;
  path: string | null;
  note: string | null;
}

interface Items {
  id: Generated<number>;
  repository: string;
  key: string;
  title: string | null;
  definition_of_done: string | null;
  /** JSON: the keys of the items that block it. */
  blocked_by: string;
  opened_by: string;
  opened_at: number;
  closed_at: number | null;
}

interface Claims {
  id: Generated<number>;
  repository: string;
  item: string;
  person: string;
  session: number | null;
  agent: string | null;
  note: string | null;
  length_ms: number;
  claimed_at: number;
  expires_at: number;
  ended_at: number | null;
  ending: "released" | "handed_off" | "closed" | null;
  hand_off_note: string | null;
  /** The claim that received the note. */
  taken_by: number | null;
}

interface Tokens {
  id: Generated<number>;
  hash: string;
  person: string;
  scope: Scope;
  name: string | null;
  repository: string | null;
  run: string | null;
  run_host: string | null;
  run_client: string | null;
  /** Of a run's token, the one that launched the run. */
  issued_by: number | null;
  created_at: number;
  revoked_at: number | null;
}

export interface Tables {
  migrations: { version: number };
  sessions: Sessions;
  entries: Entries;
  touches: Touches;
  events: Events;
  items: Items;
  claims: Claims;
  tokens: Tokens;
}

export type Db = Kysely<Tables>;
export type Row<Table extends keyof Tables> = Selectable<Tables[Table]>;
