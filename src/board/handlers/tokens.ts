import { createHash, randomBytes } from "node:crypto";
import type { Insertable } from "kysely";
import { MooringError } from "../../core/errors.js";
import type { Token } from "../operations/records.js";
import type { Db, Row, Tables } from "../storage/tables.js";
import { type Call, type Caller, given, type Handlers, iso, newestFirst } from "./call.js";

/** A secret is 256 random bits, so a plain hash leaves nothing to guess. */
function hashOf(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}

export async function findCaller(db: Db, secret: string): Promise<Caller | undefined> {
  return db
    .selectFrom("tokens")
    .select(["person", "scope", "repository", "id as token", "run"])
    .where("hash", "=", hashOf(secret))
    .where("revoked_at", "is", null)
    .executeTakeFirst();
}

function toToken(row: Row<"tokens">): Token {
  const { id, person, scope, name, repository } = row;
  const run = row.run === null ? null : { id: row.run, host: row.run_host ?? "", client: row.run_client ?? "" };
  return { id, person, scope, name, repository, run, createdAt: iso(row.created_at), revokedAt: iso(row.revoked_at) };
}

async function issue({ db, now }: Call, terms: Omit<Insertable<Tables["tokens"]>, "hash" | "created_at">) {
  const secret = `mooring_${randomBytes(32).toString("base64url")}`;
  const insert = db.insertInto("tokens").values({ ...terms, hash: hashOf(secret), created_at: now });
  return { token: toToken(await insert.returningAll().executeTakeFirstOrThrow()), secret };
}

async function revoke({ db, now }: Call, row: Row<"tokens">): Promise<{ token: Token }> {
  await db
    .updateTable("tokens")
    .set({ revoked_at: now })
    .where((eb) => eb("id", "=", row.id).or("issued_by", "=", row.id))
    .where("revoked_at", "is", null)
    .execute();
  return { token: toToken({ ...row, revoked_at: row.revoked_at ?? now }) };
}

/** The tokens that a caller may list and revoke. */
function managedBy({ db, caller }: Call) {
  refuseRun(caller);
  const limits = caller.scope === "admin" ? {} : given({ person: caller.person, repository: caller.repository });
  const tokens = db.selectFrom("tokens").selectAll();
  return tokens.where((eb) => eb.and(limits)).$if(caller.scope !== "admin", (own) => own.where("scope", "!=", "admin"));
}

function refuseRun(caller: Caller): void {
  if (caller.run !== null) throw new MooringError("forbidden", "A run's token cannot manage tokens.");
}

export const tokenHandlers: Handlers<
  "create_token" | "list_tokens" | "revoke_token" | "create_run_token" | "revoke_run_token"
> = {
  async create_token(call, { person = call.caller.person, scope, name, repository }) {
    if (scope === "admin" && repository) {
      throw new MooringError("bad_usage", "An admin token cannot be limited to a repository.");
    }
    return issue(call, { person, scope, name, repository });
  },

  async create_run_token(call, { repository, run, readOnly }) {
    const { person, token } = call.caller;
    refuseRun(call.caller);
    const origin = { run: run.id, run_host: run.host, run_client: run.client, issued_by: token };
    return issue(call, { person, scope: readOnly ? "read" : "write", repository, ...origin });
  },

  async list_tokens(call, { client, ...page }) {
    const inForce = managedBy(call).where("revoked_at", "is", null);
    const { rows, next } = await newestFirst(client ? inForce.where("run_client", "=", client) : inForce, page);
    return { tokens: rows.map(toToken), next };
  },

  async revoke_token(call, { token }) {
    const row = await managedBy(call).where("id", "=", token).executeTakeFirst();
    if (!row) throw new MooringError("not_found", `You have no token ${token}.`, "mooring board token ls");
    return revoke(call, row);
  },

  async revoke_run_token(call, { run }) {
    const row = await call.db.selectFrom("tokens").selectAll().where("id", "=", call.caller.token).executeTakeFirst();
    if (row?.run !== run) throw new MooringError("forbidden", `This token was not made for run ${run}.`);
    return revoke(call, row);
  },
};
