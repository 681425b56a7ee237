import { beforeAll, expect, test } from "vitest";
import { serve } from "../../support/board/served.js";
import { LabEngine } from "../../support/lab/engine.js";
import { ask, describeLab, eventually, type Host, type LabProcess, type Machine } from "../../support/lab/index.js";

// The mock model calls only a tool that it is offered at once. Claude Code's screen does not wait even so.
const CLAUDE_WAITS = { ENABLE_TOOL_SEARCH: "false", MCP_CONNECTION_NONBLOCKING: "0", MCP_CONNECT_TIMEOUT_MS: "60000" };

describeLab("agents and the board", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let server: LabProcess;
  const place = ["--host", "vm1", "--dir", "web"];
  const claims = async (item: string) => (await laptop.json(["board", "claims", "--item", item])).claims;
  const tokenOf = async (run: string) =>
    (await laptop.json(["board", "token", "ls"])).tokens.find((token: { run: { id: string } }) => token.run.id === run);

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm1", { env: CLAUDE_WAITS }), lab.client("laptop")]);
    await vm.must("git init -q web; git -C web remote add origin https://github.com/acme/web.git");
    await vm.prepare("web");
    await laptop.write(".config/mooring/config.toml", `[board]\nrun_url = "http://${laptop.address}:7477"\n`);
    server = (await serve(laptop, ["--bind", "0.0.0.0", "--port", "7477", "--no-sync"])).process;
  });

  test("Claude Code claims an item through `mooring mcp`, and starts Codex through `mooring mcp --agents`", async () => {
    await vm.must("claude mcp add board -- mooring mcp; claude mcp add agents -- mooring mcp --agents", { cwd: "web" });
    const prompt = [
      ask.call("claim_item", { item: "#1", note: "from Claude" }),
      ask.call("start_agent", { harness: "codex", prompt: "MARK_delegated" }),
    ].join(" ");
    await vm.must(["claude", "-p", "--allowedTools=mcp__board,mcp__agents", "--", prompt], { cwd: "web" });
    await vm.must("claude mcp remove board; claude mcp remove agents", { cwd: "web" });
    await vm.mock.waitForRequest("MARK_delegated");
    const { threads } = await vm.json(["ls", "--live"]);
    expect(threads).toMatchObject([{ harness: "codex", directory: vm.path("web"), state: "running" }]);
    await vm.must(["mooring", "stop", threads[0].ref]);
    const claim = { repository: "github.com/acme/web", item: "#1", note: "from Claude" };
    expect((await vm.json(["board", "claims"])).claims).toMatchObject([claim]);
  });

  test.each(["claude", "codex"])(
    "`board start` gives %s the item and the board's tools, with a token that ends with the run",
    async (harness) => {
      const item = `acme/web#${harness.length}`;
      await laptop.must(["mooring", "board", "claim", item, "--title", "Retry", "--definition-of-done", "Green"]);
      await laptop.must(["mooring", "board", "hand-off", item, "--note", `MARK_${harness}`]);
      const start = ["board", "start", item, "--mode", "plan", "--harness", harness, ...place];
      const { thread, claim } = await laptop.json([...start, "--unattended", "--detach"]);
      expect(claim).toMatchObject({ item, agent: thread.run.id, note: `plan, with ${harness} on vm1` });
      expect(await tokenOf(thread.run.id)).toMatchObject({ scope: "write", repository: "github.com/acme/web" });

      const { prompts } = await vm.mock.waitForRequest(`MARK_${harness}`);
      expect(prompts.at(-1)).toContain(`Plan ${item} "Retry"`);
      // Wide enough that the harness wraps no reply, each of which lists every mark so far.
      const screen = laptop.terminal(["mooring", "resume", thread.ref], { cols: 400 });
      await screen.waitFor(`SEEN[MARK_${harness}]`);
      // A turn may begin before the harness has connected to the board.
      for (let turn = 1; turn < 30 && (await claims(item))[0].note !== "through MCP"; turn++) {
        await screen.submit(`${ask.call("claim_item", { item, note: "through MCP" })} MARK_turn${turn}`);
        await screen.waitFor(`,MARK_turn${turn}]`);
      }
      expect(await claims(item)).toMatchObject([{ id: claim.id, note: "through MCP" }]);
      screen.type("\x1c");
      await screen.exit();

      // No client takes part in this ending.
      const all = await vm.processes();
      const keeper = all.filter(
        ({ command }) => /^\S*python\S* .*keeper/.test(command) && command.includes(thread.run.id),
      );
      await vm.kill(all.find(({ ppid }) => keeper.some(({ pid }) => pid === ppid))?.pid ?? Number.NaN, "SIGTERM");
      await eventually(async () => expect(await tokenOf(thread.run.id)).toBeUndefined());
    },
  );

  test("an item is started in a sandbox, whose thread renews the claim through sync and gives its token back", async () => {
    const engine = await LabEngine.start(vm);
    // The lab's engine does no NAT, so the server needs a way back to the container.
    await laptop.must(`ip route add 172.17.0.0/16 via ${vm.address}`, { asRoot: true });
    const box = ["--host", "vm1", "--sandbox", "box", "--image", await engine.standInImage()];
    await vm.must("git -C web -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m first");
    const remote = `file://${vm.path("web")}`;
    const start = [
      "board",
      "start",
      "acme/web#30",
      "--harness",
      "claude",
      ...box,
      "--from",
      remote,
      "--repo",
      remote,
      "--detach",
    ];
    const { thread } = await laptop.json(start);
    await eventually(async () => {
      await laptop.must("mooring board sync vm1");
      const { sessions, claims } = await laptop.json(["board", "work", "acme/web#30"]);
      expect(sessions).toMatchObject([{ host: "vm1:box", harnessId: thread.id, id: claims[0].session }]);
    });
    await laptop.must(["mooring", "stop", thread.ref]);
    await eventually(async () => expect(await tokenOf(thread.run.id)).toBeUndefined());
  });

  test("--print changes nothing, and gives commands that a shell can run", async () => {
    const start = ["board", "start", "acme/web#20", "--harness", "claude", ...place, "--detach"];
    const printed = await laptop.must(["mooring", ...start, "--print", "--", "--model", "it's"]);
    expect(await claims("acme/web#20")).toEqual([]);
    const words = await laptop.must(`mooring() { printf '<%s>' "$@"; }; ${printed}`);
    expect(words).toMatch(/^<board><claim><acme\/web#20>.*<new><claude>.*<--prompt><Implement acme.*<--model><it's>$/s);
  });

  test("a launch that fails leaves no claim and no token", async () => {
    const start = ["board", "start", "acme/web#21", "--harness", "pi", ...place, "--detach"];
    expect((await laptop.json(start)).error.message).toContain("pi");
    expect((await laptop.json(["board", "claims", "--all", "--limit", "1"])).claims).toMatchObject([
      { item: "acme/web#21", state: "released" },
    ]);
    expect((await laptop.json(["board", "token", "ls"])).tokens).toEqual([]);
  });

  test("a restricted run's token is read-only, and sync revokes one that its run could not give back", async () => {
    const id = await vm.seed("claude", "web", "Hello");
    const { thread } = await laptop.json(["takeover", `vm1:${id}`, "--restricted", "--detach"]);
    expect(await tokenOf(thread.run.id)).toMatchObject({ scope: "read" });
    await laptop.must("mooring board sync vm1");
    expect(await tokenOf(thread.run.id)).toBeDefined();
    await vm.reboot();
    // Sync spares a token so young that its run may yet start.
    const age = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute(sys.argv[2]); db.commit()";
    await laptop.must(["python3", "-c", age, ".local/share/mooring/board.db", "update tokens set created_at = 0"]);
    await laptop.must("mooring board sync vm1");
    expect(await tokenOf(thread.run.id)).toBeUndefined();
  });

  test("a board that is down keeps no run from starting", async () => {
    server.signal("SIGTERM");
    await server.exited;
    await laptop.write(".config/mooring/config.toml", `[board]\nurl = "http://${laptop.address}:7477"\n`);
    const env = { MOORING_BOARD_TOKEN: "mooring_dummy" };
    const { status, stderr } = await laptop.mooring(["new", "claude", ...place, "--detach"], { env });
    expect([status, stderr]).toEqual([0, expect.stringContaining("no token for the board")]);
  });
});
