import { MooringError } from "../core/errors.js";
import type { Settings } from "../core/settings.js";
import type { Caller } from "./handlers/call.js";
import { handlers } from "./handlers/index.js";
import { findSession } from "./handlers/session-rows.js";
import { findCaller } from "./handlers/tokens.js";
import type { Operation } from "./operations/operation.js";
import { type Board, checkInput, type OperationName, operations, type Result } from "./operations/table.js";
import { SCOPES } from "./operations/values.js";
import { Storage } from "./storage/storage.js";
import type { Db } from "./storage/tables.js";

interface ServiceOptions {
  /** A PostgreSQL URL, or the path of a SQLite file. */
  database: string;
  prices?: Settings["prices"];
  clock?: () => number;
}

/** The fields by which an operation says which repository it is about. */
interface Whereabouts {
  repository?: string;
  session?: number;
  parent?: number;
  item?: string | null;
}

/** The board itself. Every call, from whichever interface, is checked and authorised here. */
export class BoardService {
  private constructor(
    private readonly storage: Storage,
    private readonly prices: Settings["prices"],
    private readonly clock: () => number,
  ) {}

  static async open({ database, prices = {}, clock = Date.now }: ServiceOptions): Promise<BoardService> {
    return new BoardService(await Storage.open(database), prices, clock);
  }

  authenticate(secret: string): Promise<Caller | undefined> {
    return this.explained(findCaller(this.storage.db, secret));
  }

  as(caller: Caller): Board {
    return { call: (name, input) => this.explained(this.call(caller, name, input)) };
  }

  /** Whoever can open the database can do anything to it, and so is an admin. */
  asLocalUser(person: string): Board {
    return this.as({ person, scope: "admin", repository: null, token: null, run: null });
  }

  close(): Promise<void> {
    return this.storage.close();
  }

  private explained<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => Promise.reject(this.storage.explain(error)));
  }

  private async call<Name extends OperationName>(caller: Caller, name: Name, raw: unknown): Promise<Result<Name>> {
    const operation: Operation = operations[name];
    if (SCOPES.indexOf(caller.scope) < SCOPES.indexOf(operation.scope)) {
      throw new MooringError("forbidden", `This needs ${operation.scope} scope, and the token has ${caller.scope}.`);
    }
    const input = checkInput(name, raw);
    const repository = await this.findRepository(caller, operation, input as Whereabouts);
    const run = (db: Db) => handlers[name]({ db, caller, repository, now: this.clock(), prices: this.prices }, input);
    const isHeartbeat = (name === "list_updates" || name === "get_work") && "session" in input;
    return operation.method === "GET" && !isHeartbeat
      ? run(this.storage.db)
      : this.storage.write(repository ?? "", run);
  }

  private async findRepository(caller: Caller, operation: Operation, input: Whereabouts): Promise<string | null> {
    const id = input.session ?? input.parent;
    const ofSession = id ? (await findSession(this.storage, id)).repository : undefined;
    if (caller.repository && [ofSession, input.repository].some((named) => named && named !== caller.repository)) {
      throw new MooringError("forbidden", `This token is limited to ${caller.repository}.`);
    }
    if (ofSession && input.repository && ofSession !== input.repository) {
      throw new MooringError("bad_usage", `Session ${id} is in ${ofSession}, not in ${input.repository}.`);
    }
    const named = ofSession ?? input.repository ?? caller.repository;
    return named ?? (operation.aboutItem && input.item ? this.repositoryOfItem(input.item) : null);
  }

  /** The one repository that has the item, or else the one that a key such as `acme/web#12` names. */
  private async repositoryOfItem(key: string): Promise<string | null> {
    const { db } = this.storage;
    const items = db.selectFrom("items").select("repository");
    let found = (await items.where("key", "=", key).limit(2).execute()).map((row) => row.repository);
    const name = /^([\w-][\w.-]*\/[\w-][\w.-]*)#\d+$/.exec(key)?.[1]?.toLowerCase();
    if (found.length === 0 && name) {
      const known = await items.union(db.selectFrom("sessions").select("repository")).execute();
      found = known.map((row) => row.repository).filter((repository) => `/${repository}`.endsWith(`/${name}`));
      if (found.length === 0) return `github.com/${name}`;
    }
    return found.length === 1 ? (found[0] ?? null) : null;
  }
}
