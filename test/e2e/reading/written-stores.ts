import { ask, eventually, type Host, installed, type Terminal } from "../../support/lab/index.js";

/** Ids of threads that the real harnesses wrote, by what is special about each. Every prompt holds a `MARK_` word. */
export type Written<Kind extends string> = Record<Kind, string>;

export const PROJECT = `it's a "dir" é日本`;
export const NAME = 'Named "twice" é日本';

// biome-ignore lint/suspicious/noExplicitAny: tests assert on the shape
export type Loose = any;

interface CodexServer {
  call(method: string, params: object): Promise<Loose>;
  /** Runs a turn to its end, and gives its id. */
  turn(threadId: string, text: string): Promise<string>;
}

async function prepareProject(host: Host): Promise<string> {
  const directory = await host.prepare(PROJECT);
  await host.must(
    "[ -d .git ] || { git init -qb feat/x; git -c user.name=dev -c user.email=dev@example.com commit -qm first --allow-empty; }",
    { cwd: directory },
  );
  return directory;
}

async function chat(terminal: Terminal, prompt: string, mark: string): Promise<void> {
  await terminal.submit(`${prompt} ${mark}`);
  await terminal.waitFor(new RegExp(`SEEN\\[[^\\]]*${mark}\\]`));
}

async function idOfPrompt(host: Host, mark: string): Promise<string> {
  const line = await eventually(() => host.must(["grep", "-F", mark, ".claude/history.jsonl"]));
  return JSON.parse(line).sessionId;
}

/** Evaluates an expression with Claude's SDK as `sdk`. */
export async function askClaudeSdk(host: Host, expression: string): Promise<Loose> {
  const script = `import * as sdk from "@anthropic-ai/claude-agent-sdk";
    console.log(JSON.stringify((await ${expression}) ?? null))`;
  return JSON.parse(await host.must(["node", "--input-type=module", "-e", script], { cwd: await installed("claude") }));
}

/** A Codex app server, which ends when `use` returns. */
export async function withCodex<T>(host: Host, use: (codex: CodexServer) => Promise<T>, ...args: string[]): Promise<T> {
  const server = host.spawn(["codex", "app-server", ...args]);
  const send = (message: object) => server.stdin.write(`${JSON.stringify(message)}\n`);
  const received = (wanted: (message: Loose) => boolean) =>
    eventually(() => {
      const lines = server.output().match(/^\{.*\}$/gm) ?? [];
      return lines.map((line) => JSON.parse(line)).find(wanted) ?? null;
    });
  let requests = 0;
  const call = async (method: string, params: object) => {
    const id = ++requests;
    send({ id, method, params });
    const { result, error } = await received((message) => message.id === id && !message.method);
    if (error) throw new Error(`Codex refused ${method}: ${error.message}`);
    return result;
  };
  const turn = async (threadId: string, text: string) => {
    const { id } = (await call("turn/start", { threadId, input: [{ type: "text", text }] })).turn;
    await received(({ method, params }) => method === "turn/completed" && params.turn.id === id);
    return id;
  };
  try {
    await call("initialize", { clientInfo: { name: "test", version: "0" }, capabilities: { experimentalApi: true } });
    send({ method: "initialized" });
    return await use({ call, turn });
  } finally {
    server.stdin.end();
    await server.exited;
  }
}

export async function writeClaudeStore(
  host: Host,
): Promise<Written<"renamed" | "branch" | "parent" | "fork" | "archived">> {
  const cwd = await prepareProject(host);
  const tui = host.terminal(["claude"], { cwd });
  await tui.waitFor("❯");
  await chat(tui, "rename the parser", "MARK_renamed");
  await tui.submit(`/rename ${NAME}`);
  await tui.waitFor("renamed to");
  await tui.submit("/branch");
  await tui.waitFor("Branched");
  await chat(tui, "go another way", "MARK_branch");
  await tui.submit("/exit");
  await tui.exit();
  const headless = async (...args: string[]): Promise<string> =>
    JSON.parse(
      await host.must(["claude", "-p", "--output-format=json", "--dangerously-skip-permissions", ...args], { cwd }),
    ).session_id;
  const parent = await headless(
    `MARK_parent ${ask.write(`${cwd}/notes.txt`, "hello")} ${ask.spawn("look around MARK_child")}`,
  );
  const renamed = await idOfPrompt(host, "MARK_renamed");
  const fork = await headless("--resume", renamed, "--fork-session", "MARK_fork");
  const archived = await headless("MARK_archived");
  await askClaudeSdk(host, `sdk.archiveSession("${archived}")`);
  return { renamed, branch: await idOfPrompt(host, "MARK_branch"), parent, fork, archived };
}

export async function writeCodexStore(
  host: Host,
): Promise<Written<"rewound" | "fork" | "parent" | "archived" | "compressed">> {
  const cwd = await prepareProject(host);
  const rewound: string = await withCodex(host, async ({ call, turn }) => {
    const threadId = (await call("thread/start", { cwd })).thread.id;
    await turn(threadId, "tune the cache MARK_kept");
    await call("thread/revert", { threadId, beforeTurnId: await turn(threadId, "MARK_undone") });
    await turn(threadId, "MARK_redone");
    await call("thread/name/set", { threadId, name: NAME });
    return threadId;
  });
  const forked = await host.must(["codex", "exec", "--json", "fork", rewound, "MARK_fork"], { cwd });
  const fork = JSON.parse(forked.split("\n")[0] ?? "").thread_id;
  const parent = await host.seed(
    "codex",
    cwd,
    `MARK_parent ${ask.spawn("look around MARK_child")} ${ask.run(WAIT_FOR_SUBAGENT)}`,
  );
  const archived = await host.seed("codex", cwd, "MARK_archived");
  await host.must(["codex", "archive", archived]);
  const compressed = await host.seed("codex", cwd, "MARK_compressed");
  await host.must(`touch -d "40 days ago" .codex/sessions/*/*/*/*${compressed}.jsonl`);
  const onlyCompressed = `files=(.codex/sessions/*/*/*/*${compressed}*); [[ $files == *.zst ]]`;
  await withCodex(
    host,
    () => eventually(() => host.must(onlyCompressed)),
    "--enable",
    "local_thread_store_compression",
  );
  return { rewound, fork, parent, archived, compressed };
}

// A headless turn ends without waiting for its subagent.
const WAIT_FOR_SUBAGENT = "until grep -rqs 'task_complete.*MARK_chil[d]' ~/.codex/sessions; do sleep 0.1; done";
