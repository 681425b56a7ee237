import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, journal, type Machine, standIn } from "../../support/lab/index.js";
import { turns } from "../../support/runs.js";

/** The official client, on the pipes of a server in the lab. */
async function connect(machine: Machine, ...flags: string[]) {
  const server = machine.spawn(["mooring", "mcp", "--agents", "--verbose", ...flags]);
  const client = new Client({ name: "test", version: "0" });
  // This transport takes any two streams, and the client's own would start a process outside the lab.
  await client.connect(new StdioServerTransport(server.stdout, server.stdin));
  const call = async (name: string, input: Record<string, unknown>) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const [{ text }] = content as [{ text: string }];
    return isError && !text.startsWith("{") ? { invalid: text } : JSON.parse(text);
  };
  return { server, client, call };
}

describeLab("mooring mcp --agents", (lab) => {
  let laptop: Machine;
  let vm: Host;
  let mcp: Awaited<ReturnType<typeof connect>>;
  const call = (name: string, input: Record<string, unknown>) => mcp.call(name, input);
  const start = (prompt: string, more = {}) =>
    call("start_agent", { harness: "claude", host: "vm1", directory: "app", prompt, ...more });
  const refusals = async (thread: string) => [
    (await call("prompt_agent", { thread, prompt: "intruding" })).error?.code,
    (await call("stop_agent", { thread })).error?.code,
  ];

  beforeAll(async () => {
    [laptop, vm] = await Promise.all([lab.client("laptop"), lab.host("vm1", { harnesses: [standIn] })]);
    await vm.must(
      "git init -q app; git -C app -c user.name=dev -c user.email=dev@example.com commit -qm a --allow-empty",
    );
    await laptop.write(".config/mooring/config.toml", '[hosts.vm1]\nsetup = "touch ~/set-up"\n');
    mcp = await connect(laptop, "--max-starts", "4");
  });

  test("an agent starts another, waits for it, prompts it, finds and reads it, sees its diff and stops it", async () => {
    const { thread, startsLeft } = await start("MARK_one", { worktree: "fix" });
    const { ref } = thread;
    expect([thread.yours, startsLeft, await vm.exists("set-up")]).toEqual([true, 3, false]);
    const reply = async () => (await call("wait_for_agents", { threads: [ref] })).events[0].reply.text;
    expect(await reply()).toContain("SEEN[MARK_one]");
    await call("prompt_agent", { thread: ref, prompt: `MARK_two ${"long ".repeat(2000)}` });
    expect(await reply()).toContain("SEEN[MARK_one,MARK_two]");

    expect(await call("list_threads", { live: true })).toMatchObject({ threads: [{ ref, yours: true }], more: false });
    expect(await call("search_threads", { words: "MARK_two" })).toMatchObject({ threads: [{ ref }], total: 1 });
    const { entries } = await call("read_thread", { thread: ref });
    expect(entries[2]).toMatchObject({ kind: "prompt", text: expect.stringMatching(/^MARK_two.{2992}$/) });
    expect(await call("read_thread", { thread: ref, from: 2, limit: 1 })).toMatchObject({
      entries: [{ index: 2, omitted: 0 }],
      next: 3,
    });

    await vm.must(`seq 6000 >${thread.directory}/numbers`);
    const first = await call("show_diff", { thread: ref });
    const rest = await call("show_diff", { thread: ref, from: first.next });
    expect([first.diff.length, rest.next]).toEqual([30_000, null]);
    expect(first.diff + rest.diff).toMatch(/\+\+\+ b\/numbers.*\n\+6000\n$/s);

    expect((await call("stop_agent", { thread: ref })).thread.state).toBe("saved");
    expect(await vm.processes("stand-in/claude")).toEqual([]);
  });

  test("it has no tool to answer, delete or take over, and no field for what weakens a run", async () => {
    const { tools } = await mcp.client.listTools();
    expect(tools.map(({ name }) => name).join(" ")).toBe(
      "list_threads search_threads read_thread show_diff start_agent prompt_agent stop_agent wait_for_agents",
    );
    const fields = {
      unattended: true,
      args: ["--yolo"],
      setup: "true",
      env: ["HOME"],
      borrowLogin: true,
      sandbox: "a",
    };
    for (const [field, value] of Object.entries(fields)) {
      expect((await start("hello", { [field]: value })).invalid).toContain(field);
    }
    expect((await start("hello", { harness: "claude --yolo" })).error.code).toBe("bad_usage");
    expect((await start("hello", { directory: "nowhere" })).error.code).toBe("missing_directory");
    expect((await start("x".repeat(120_001))).error.code).toBe("too_large");
    expect((await start(" \x01/clear")).error.code).toBe("forbidden");
    expect(await journal(vm, "start")).toHaveLength(1);
  });

  test("it reaches no host that was not added", async () => {
    const host = "dev@vm1";
    const answers = await Promise.all([
      start("hello", { host }),
      call("list_threads", { host }),
      call("search_threads", { host, words: "a" }),
      call("wait_for_agents", { threads: [`${host}:abcd`] }),
      call("prompt_agent", { thread: `${host}:abcd`, prompt: "hello" }),
      ...["read_thread", "show_diff", "stop_agent"].map((tool) => call(tool, { thread: `${host}:abcd` })),
    ]);
    for (const { error } of answers) expect(error.message).toBe("dev@vm1 is not one of the hosts: vm1, local.");
  });

  test("its prompts end with its run, and it cannot touch the thread once that has ended or a person has resumed it", async () => {
    const { ref } = (await start("hold until never")).thread;
    expect(await call("wait_for_agents", { threads: [ref], timeoutSeconds: 1 })).toEqual({
      events: [],
      timedOut: true,
    });
    expect((await call("prompt_agent", { thread: ref, prompt: "\n/clear" })).error.code).toBe("forbidden");
    expect((await call("prompt_agent", { thread: ref, prompt: "later" })).prompt.state).toBe("parked");
    await call("stop_agent", { thread: ref });
    expect(await refusals(ref)).toEqual(["forbidden", "forbidden"]);
    const { thread } = await laptop.json(["attach", ref, "--detach"]);
    expect(await refusals(ref)).toEqual(["forbidden", "forbidden"]);
    expect(await laptop.must(["mooring", "send", ref, "mine", "--wait"])).toContain("GOT[mine]");
    expect(await turns(vm, thread.id)).toEqual(["hold until never", "mine"]);
  });

  test("it stops no run that a person is attached to, and follows none into the person's own thread", async () => {
    const own = await vm.seed("claude", "app", "private");
    const { ref } = (await start("hello")).thread;
    const terminal = laptop.terminal(["mooring", "resume", ref]);
    await terminal.waitFor("GOT[hello]");
    expect((await call("stop_agent", { thread: ref })).error.code).toBe("held");
    await terminal.submit(`/resume ${own}`);
    await eventually(async () => (await call("read_thread", { thread: own })).thread.state === "running");
    terminal.hangUp();
    expect(await refusals(own)).toEqual(["forbidden", "forbidden"]);
  });

  test("calls that overlap start no more than the number", async () => {
    const answers = await Promise.all([start("one"), start("two"), start("three")]);
    expect(answers.map(({ error }) => error?.code).sort()).toEqual(["forbidden", "forbidden", undefined]);
  });

  test("it leaves at the end of stdin, in the middle of a wait too, and has written nothing but messages", async () => {
    const { threads } = await call("list_threads", { live: true, limit: 1 });
    const thread = threads[0].ref;
    await call("prompt_agent", { thread, prompt: "hold until never" });
    const waiting = call("wait_for_agents", { threads: [thread], timeoutSeconds: 3600 });
    await call("list_threads", {});
    mcp.server.stdin.end();
    const [{ status, stdout }, waited] = await Promise.all([mcp.server.exited, waiting]);
    expect([status, waited.error.message]).toEqual([0, "The server is ending."]);
    for (const line of stdout.trimEnd().split("\n")) expect(JSON.parse(line).jsonrpc).toBe("2.0");
    expect(await vm.processes("stand-in/claude")).toHaveLength(3);
  });
});
