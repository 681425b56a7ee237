import { readFileSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import type { AppOptions } from "../../../src/board/http/app.js";
import { RateLimit } from "../../../src/board/http/rate-limit.js";
import { operationList } from "../../../src/board/operations/table.js";
import { RemoteBoard } from "../../../src/board/remote.js";
import { BoardService } from "../../../src/board/service.js";
import { normaliseRemote } from "../../../src/core/repository.js";
import { API, Rig, throughTools, WEB } from "../../support/board/rig.js";
import { temporaryDatabases } from "../../support/board/sqlite.js";

const newDatabase = temporaryDatabases();

async function open(options?: Partial<AppOptions>) {
  const database = await newDatabase();
  const rig = await Rig.open(database, "REST", options);
  onTestFinished(() => rig.service.close());
  const secret = await rig.secret({ person: "owner" });
  const request = (path: string, init: RequestInit = {}) =>
    rig.fetch(path, { ...init, headers: { authorization: `Bearer ${secret}`, ...init.headers } });
  return { database, rig, secret, request };
}

describe("access", () => {
  test("every route answers 401 without a token, with a wrong one and with a revoked one", async () => {
    const { rig, secret } = await open();
    await rig.admin.call("revoke_token", { token: 1 });
    const routes = operationList.map(([, { method, path }]) => [method, path.replace(/\{\w+\}/, "1")] as const);
    for (const [method, path] of [...routes, ["POST", "/mcp"], ["GET", "/v1/openapi.json"], ["GET", "/"]]) {
      for (const authorization of ["", "Bearer wrong", `Bearer ${secret}`]) {
        const response = await rig.fetch(path, { method, headers: { authorization } });
        expect([path, response.status, response.headers.get("www-authenticate")]).toEqual([path, 401, "Bearer"]);
      }
    }
  });

  test("a read token is refused by every operation that writes", async () => {
    const { rig } = await open();
    const headers = { authorization: `Bearer ${await rig.secret({ scope: "read" })}` };
    for (const [, { method, path }] of operationList.filter(([, one]) => one.method !== "GET")) {
      expect([path, (await rig.fetch(path.replace(/\{\w+\}/, "1"), { method, headers })).status]).toEqual([path, 403]);
    }
  });

  test("the database is private, and holds no token's secret", async () => {
    const { database, secret } = await open();
    const stored = Buffer.concat([readFileSync(database), readFileSync(`${database}-wal`)]);
    expect([stored.includes("owner"), stored.includes(secret.slice(-20))]).toEqual([true, false]);
    expect([database, `${database}-wal`].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  });

  test("a person manages only their own tokens, and makes none but their runs'", async () => {
    const { rig, secret } = await open();
    const [owner, peer] = [rig.rest(secret), await rig.person("peer")];
    await expect(owner.call("create_token", {})).rejects.toMatchObject({ code: "forbidden" });
    await expect(peer.call("revoke_token", { token: 1 })).rejects.toMatchObject({ code: "not_found" });
    expect((await peer.call("list_tokens", {})).tokens).toMatchObject([{ person: "peer" }]);
    expect((await rig.admin.call("list_tokens", {})).tokens).toHaveLength(2);
  });

  test("a run's token has one repository, no more scope than asked, and ends with its run or its issuer", async () => {
    const { rig, secret } = await open();
    const owner = rig.rest(secret);
    const terms = (id: string) => ({ repository: WEB, run: { id, host: "vm1", client: "c1" } });
    const run = rig.rest((await owner.call("create_run_token", terms("r1"))).secret);
    const restricted = rig.rest((await owner.call("create_run_token", { ...terms("r2"), readOnly: true })).secret);
    expect((await run.call("claim_item", { item: "#1" })).claim).toMatchObject({ person: "owner", agent: "r1" });
    for (const call of [
      () => run.call("claim_item", { repository: API, item: "#1" }),
      () => run.call("create_run_token", terms("r3")),
      () => run.call("revoke_token", { token: 1 }),
      () => restricted.call("claim_item", { item: "#1" }),
      () => owner.call("revoke_run_token", { run: "r1" }),
    ]) {
      await expect(call(), String(call)).rejects.toMatchObject({ code: "forbidden" });
    }
    await restricted.call("revoke_run_token", { run: "r2" });
    await expect(restricted.call("list_claims", {})).rejects.toMatchObject({ code: "unauthorized" });
    await rig.admin.call("revoke_token", { token: 1 });
    await expect(run.call("list_claims", {})).rejects.toMatchObject({ code: "unauthorized" });
  });

  test("a web page may call only from an allowed origin", async () => {
    const origin = "https://board.example.com";
    const { rig, request } = await open({ origins: [origin] });
    for (const path of ["/v1/claims", "/mcp"]) {
      for (const other of ["https://other.example.com", "null"]) {
        expect((await request(path, { method: "POST", headers: { origin: other } })).status).toBe(403);
      }
    }
    const allowed = await request("/v1/claims", { headers: { origin } });
    expect([allowed.status, allowed.headers.get("access-control-allow-origin")]).toEqual([200, origin]);
    expect((await rig.fetch("/v1/claims", { method: "OPTIONS", headers: { origin } })).status).toBe(204);
  });
});

describe("bounds", () => {
  test("a body that is too large, malformed or misspelled is refused with the reason", async () => {
    const { request } = await open();
    const post = async (body: string) => {
      const response = await request("/v1/claims", { method: "POST", body });
      return `${response.status} ${(await response.json()).error.message}`;
    };
    expect(await post(JSON.stringify({ note: "x".repeat(1 << 20) }))).toMatch(/^413 .*1 MiB/);
    for (const body of ["{", "[]", "null"]) expect(await post(body)).toMatch(/^400 .*JSON object/);
    expect(await post('{"itme": "#1"}')).toMatch(/^400 .*itme/);
    expect((await request("/v1/claims?limit=many")).status).toBe(400);
    expect((await request("/v1/launch")).status).toBe(404);
  });

  test("a token past its rate gets 429, and holds up no other", async () => {
    const { rig, request } = await open({ requestsPerMinute: 1 });
    expect((await request("/v1/claims")).status).toBe(200);
    const refused = await request("/v1/claims");
    expect([refused.status, refused.headers.has("retry-after")]).toEqual([429, true]);
    expect((await (await rig.person("peer")).call("list_claims", {})).claims).toEqual([]);
  });

  test("an allowance comes back evenly", () => {
    let now = 0;
    const rate = new RateLimit(3, () => now);
    expect([1, 2, 3, 4].map(() => rate.take("a"))).toEqual([0, 0, 0, 20_000]);
    now = 20_000;
    expect([1, 2].map(() => rate.take("a"))).toEqual([0, 20_000]);
  });

  test("a failure inside the server is logged, and its details are not sent", async () => {
    const { database, rig, secret } = await open();
    new Database(database).exec("drop table claims").close();
    for (const board of [rig.rest(secret), throughTools(await rig.mcp(secret))]) {
      await expect(board.call("list_claims", {})).rejects.toThrow("Its server's log says why");
    }
    expect(rig.failures.map(String)).toEqual(Array(2).fill(expect.stringContaining("no such table")));
  });

  test("an address that answers unlike a board is an error, not an empty result", async () => {
    const board = new RemoteBoard("http://board.invalid", "x", { fetch: async () => new Response("<html>") });
    await expect(board.call("list_claims", {})).rejects.toMatchObject({ code: "unreachable" });
  });
});

describe("descriptions", () => {
  test("the OpenAPI document has every operation, with its parameters and its answer", async () => {
    const { paths } = await (await (await open()).request("/v1/openapi.json")).json();
    for (const [name, { path, method }] of operationList) {
      expect(paths[path][method.toLowerCase()]).toMatchObject({ operationId: name, responses: { 200: {} } });
    }
    expect(paths["/v1/sessions/{session}/entries"].post).toMatchObject({
      parameters: [{ name: "session", in: "path", required: true }],
      requestBody: { content: { "application/json": { schema: { properties: { entries: { maxItems: 200 } } } } } },
    });
  });

  test("MCP offers no tool for tokens, and tells apart two clients that share one", async () => {
    const { rig, secret } = await open();
    const [one, two] = [await rig.mcp(secret), await rig.mcp(secret)];
    const names = (await one.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(operationList.map(([name]) => name).filter((name) => !name.includes("token")));
    const claim = (client: typeof one) => throughTools(client).call("claim_item", { repository: WEB, item: "#1" });
    expect([await claim(one), await claim(two), await claim(one)]).toMatchObject([
      { renewed: false, others: [] },
      { renewed: false, others: [{}] },
      { renewed: true, others: [{}] },
    ]);
  });
});

test("a database of a newer version is refused", async () => {
  const { database } = await open();
  new Database(database).exec("insert into migrations values (2), (3)").close();
  await expect(BoardService.open({ database })).rejects.toMatchObject({ code: "unsupported" });
});

describe("a repository's name", () => {
  test.each([
    ["git@github.com:acme/web.git", WEB],
    ["ssh://git@GitHub.com:22/Acme/Web.git/", WEB],
    ["https://owner:p@ss@github.com/acme/web?ref=1", WEB],
    ["vm1:/srv/git/web.git", "vm1/srv/git/web"],
    ["ssh://vm1/srv/git/web.git", "vm1/srv/git/web"],
    ["file:///srv/Git/web/.git", "/srv/Git/web"],
    ["../web", null],
    ["https://", null],
    ["/", null],
  ])("of %s is %s", (remote, name) => expect(normaliseRemote(remote)).toBe(name));

  test("is its own name", () => {
    const parts = fc.constantFrom("a", "B", "/", ":", "@", ".git", "..", ".", "ssh://", "file://", "22", " ", "[::1]");
    const property = fc.property(fc.array(parts, { maxLength: 8 }), (pieces) => {
      const name = normaliseRemote(pieces.join(""));
      return name === null || normaliseRemote(name) === name;
    });
    fc.assert(property, { seed: 7, numRuns: 5000 });
  });
});
