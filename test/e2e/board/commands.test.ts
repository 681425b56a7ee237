import { beforeAll, expect, test } from "vitest";
import { makeToken, serve } from "../../support/board/served.js";
import { describeLab, type Machine } from "../../support/lab/index.js";

describeLab("the board's commands", (lab) => {
  let laptop: Machine;
  const board = (args: string[], input?: string) => laptop.mooring(["board", ...args], { cwd: "web/src", input });
  const says = async (...args: string[]) => (await board(args)).stdout;

  beforeAll(async () => {
    laptop = await lab.client("laptop");
    await laptop.must("git init -q web; mkdir web/src; git -C web remote add origin git@github.com:Acme/Web.git");
  });

  test("with no set-up, an item is claimed, listed, handed off and closed in the checkout's repository", async () => {
    expect(await says("claim", "#12", "--for", "2h", "--title", "Retry", "--note", "on it\x1b[2J")).toBe(
      'Claimed #12 "Retry" in github.com/acme/web for 120 min.\n',
    );
    await says("claim", "#1", "--repo", "https://example.com/other/api");
    expect(await says("claims")).toMatch(/^ID +ITEM +BY .*\n1 +#12 +dev@laptop .* min +on it\n$/);
    expect(await says("claims", "--all-repos")).toContain("example.com/other/api");
    expect(await says()).toMatch(/^Claims:\nID .*\n1 +#12 .*\n\nOpen items:\nITEM .*\n#12 +Retry .*\n$/);
    await says("hand-off", "#12", "--note", "docs are left");
    expect(await says("claim", "#12")).toMatch(/Handed off by:\n {2}dev@laptop, .* ago: docs are left\n$/);
    expect(await says("work", "#12")).toMatch(/is open\.\n\nClaims:\n {2}dev@laptop.*Recent events:.*claimed #12/s);
    expect(await says("close", "#12")).toContain("That ended the claims of:\n  dev@laptop");
    expect(await board(["claim", "#12"])).toMatchObject({ status: 3, stderr: expect.stringContaining("board open") });
  });

  test("a session is reported through options and stdin", async () => {
    const { session } = JSON.parse(await says("session", "start", "pi", "t1", "--branch", "fix", "--json"));
    const entries = JSON.stringify([{ kind: "prompt", text: "Hello" }]);
    await board(["report", String(session.id), "--entries", "-", "--files", "a.ts", "b.ts"], entries);
    expect(await says("session", "show", String(session.id))).toMatch(/branch: +fix.*entries: +1.*Files:\n {2}a.ts\n/s);
  });

  test.each([
    ["is no database", 0],
    ["has bad pages deep inside", 12],
  ])("a board.db that %s is named as damaged, and left as it is", async (_, firstBadPage) => {
    const env = { MOORING_HOME: laptop.path(`damaged${firstBadPage}`) };
    await laptop.must(["mooring", "board", "claim", "acme/web#1"], { env });
    const file = await laptop.must(["find", env.MOORING_HOME, "-name", "board.db"]);
    await laptop.must(`yes | dd of=${file} bs=4096 seek=${firstBadPage} count=100 conv=notrunc iflag=fullblock`);
    const before = await laptop.must(["sha256sum", file]);
    expect((await laptop.json(["board", "claim", "acme/web#2"], { env })).error).toMatchObject({
      code: "store_unreadable",
      message: expect.stringContaining(`${file} is damaged`),
      hint: expect.stringContaining("move it away"),
    });
    expect(await laptop.must(["sha256sum", file])).toBe(before);
  });

  test("a mistake is explained, with exit status 2", async () => {
    const mistakes = {
      "needs to know the repository": laptop.mooring(["board", "claim", "PROJ-1"]),
      "from 1 to 240 minutes": board(["claim", "#1", "--for", "5h"]),
      "takes a JSON array": board(["report", "1", "--entries", "{"]),
      "session: ": board(["session", "show", "one"]),
    };
    for (const [words, result] of Object.entries(mistakes)) {
      expect(await result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(words) });
    }
  });

  test("`serve` listens on loopback, and a client whose settings name it uses it until its token is revoked", async () => {
    const { url, process } = await serve(laptop, ["--no-sync"]);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    await laptop.write("owner/config.toml", `[board]\nurl = "${url}"\ntoken_env = "TEAM_TOKEN"\n`);
    const asOwner = (TEAM_TOKEN: string, ...args: string[]) =>
      laptop.json(["board", ...args], { cwd: "web", env: { MOORING_HOME: laptop.path("owner"), TEAM_TOKEN } });
    const token = await makeToken(laptop, ["--person", "owner"]);
    expect((await asOwner("", "claims")).error.message).toContain("TEAM_TOKEN");
    expect((await asOwner(token, "claim", "#7")).claim).toMatchObject({ person: "owner" });
    expect(await says("claims")).toMatch(/#7 +owner/);
    const chunked = ["curl", "-s", "-X", "POST", "-T", "-", "--oauth2-bearer", token, `${url}/v1/claims`];
    expect(await laptop.must(chunked, { input: '{"item": "#7"}' })).toContain('"renewed":true');
    expect((await laptop.run(chunked, { input: " ".repeat((1 << 20) + 1) })).stdout).toContain("too_large");
    await asOwner(token, "token", "revoke", "1");
    expect((await asOwner(token, "claims")).error.code).toBe("unauthorized");
    process.signal("SIGINT");
    expect((await process.exited).status).toBe(0);
    expect((await asOwner(token, "claims")).error.code).toBe("unreachable");
  });

  test("a run is sent to the board that makes its token, also when the environment overrides the settings", async () => {
    const { url, process } = await serve(laptop, ["--no-sync"]);
    await laptop.write("other/config.toml", '[board]\nurl = "http://127.0.0.1:7477"\n');
    const env = {
      MOORING_HOME: laptop.path("other"),
      MOORING_BOARD_URL: url,
      MOORING_BOARD_TOKEN: await makeToken(laptop),
    };
    const { command } = await laptop.json(["board", "start", "acme/web#9", "--harness", "claude", "--print"], { env });
    expect(command).toContain(`"url":"${url}/mcp"`);
    process.signal("SIGTERM");
    await process.exited;
  });

  test("`mcp` answers what it was asked before stdin closed, and then exits", async () => {
    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "0" } };
    const input = [
      { id: 1, method: "initialize", params: hello },
      { id: 2, method: "tools/call", params: { name: "claim_item", arguments: { item: "#8" } } },
    ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const replies = await laptop.must(["mooring", "mcp"], { cwd: "web", input: input.join("") });
    const { result } = JSON.parse(replies.split("\n")[1] ?? "");
    expect(result.structuredContent.claim).toMatchObject({ repository: "github.com/acme/web", item: "#8" });
  });
});
