import { beforeAll, describe, expect, test } from "vitest";
import type { Entry } from "../../../src/core/conversation.js";
import type { Thread } from "../../../src/core/thread.js";
import { describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { listed, refusal } from "../../support/runs.js";
import {
  askClaudeSdk,
  type Loose,
  NAME,
  PROJECT,
  withCodex,
  writeClaudeStore,
  writeCodexStore,
} from "./written-stores.js";

const SOURCES = ["cli", "vscode", "exec", "appServer", "subAgent"];
const byId = (a: { id: unknown }, b: { id: unknown }) => String(a.id).localeCompare(String(b.id));

describeLab("stores that the real harnesses wrote", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let claude: Awaited<ReturnType<typeof writeClaudeStore>>;
  let codex: Awaited<ReturnType<typeof writeCodexStore>>;

  const ls = async (...flags: string[]): Promise<Thread[]> => (await laptop.json(["ls", "vm1", ...flags])).threads;
  const show = (id: string) => laptop.json(["show", `vm1:${id}`]);
  const prompts = ({ entries }: { entries: Entry[] }) =>
    entries.flatMap(({ kind, text }) => (kind === "prompt" && /MARK_\w+/.exec(text)?.[0]) || []);
  const codexThreads = (): Promise<Loose[]> =>
    withCodex(vm, async ({ call }) => {
      const list = async (archived: boolean) =>
        (await call("thread/list", { limit: 100, modelProviders: [], sourceKinds: SOURCES, archived })).data.map(
          (thread: object) => ({ ...thread, archived }),
        );
      return [...(await list(false)), ...(await list(true))];
    });

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm1", { python: "3.8" }), lab.client("laptop")]);
    claude = await writeClaudeStore(vm);
    codex = await writeCodexStore(vm);
  });

  test("listing and reading change no file, and add none", async () => {
    // SQLite's readers mark their place in the -shm file, which holds no data.
    const snapshot = async () =>
      (await vm.must("find .claude .codex ! -name '*-shm' -printf '%p %s %T@\\n' | sort")).split("\n");
    const before = await snapshot();
    for (const args of [
      ["ls", "vm1"],
      ["usage", "vm1"],
      ["show", `vm1:${codex.fork}`],
    ]) {
      expect(await laptop.mooring(args)).toMatchObject({ status: 0 });
    }
    expect(await snapshot()).toEqual(before);
  });

  test("ls agrees with the listSessions of Claude's SDK", async () => {
    const [threads, sessions] = await Promise.all([
      ls("--all", "--harness", "claude"),
      askClaudeSdk(vm, "sdk.listSessions()"),
    ]);
    const ours = threads.filter(({ kind }) => kind !== "subagent").sort(byId);
    const theirs = sessions.map((one: Loose) => ({
      id: one.sessionId,
      title: expect.stringContaining(one.summary.slice(0, 100)),
      directory: one.cwd,
      branch: one.gitBranch,
      archived: one.archived ?? false,
    }));
    expect(ours).toMatchObject(theirs.sort(byId));
    expect(ours.map(({ id }) => id)).toEqual(Object.values(claude).sort());
    expect(ours.find(({ id }) => id === claude.renamed)).toMatchObject({ title: NAME, kind: "interactive" });
    expect(threads.filter(({ kind }) => kind === "subagent")).toMatchObject([{ parent: claude.parent }]);
  });

  test("ls agrees with Codex's thread/list", async () => {
    const ours = (await ls("--all", "--harness", "codex")).sort(byId);
    const theirs = (await codexThreads()).map((one) => ({
      id: one.id,
      title: expect.stringContaining((one.name ?? one.preview).slice(0, 100)),
      directory: one.cwd,
      archived: one.archived,
      kind: one.source.subAgent ? "subagent" : one.source === "exec" ? "headless" : "interactive",
    }));
    expect(ours).toMatchObject([...new Map(theirs.map((one) => [one.id, one])).values()].sort(byId));
    expect(ours).toHaveLength(Object.keys(codex).length + 1);
    expect(ours.find(({ id }) => id === codex.rewound)).toMatchObject({ title: NAME, branch: "feat/x" });
  });

  test("without --all, archived and subagent threads are left out and headless ones are not", async () => {
    const wanted = [claude, codex].flatMap(({ archived: _, ...rest }) => Object.values(rest));
    expect((await ls()).map(({ id }) => id).sort()).toEqual(wanted.sort());
  });

  test("show follows a Codex fork through its rewound parent, and reads a compressed thread", async () => {
    const fork = await show(codex.fork);
    expect(fork).toMatchObject({ forkedFrom: codex.rewound, model: "mock-model" });
    expect(prompts(fork)).toEqual(["MARK_kept", "MARK_redone", "MARK_fork"]);
    expect(fork.entries.at(-1)).toMatchObject({ kind: "message", text: "SEEN[MARK_kept,MARK_redone,MARK_fork]" });
    expect(prompts(await show(codex.compressed))).toEqual(["MARK_compressed"]);
  });

  test("show gives the files, the fork parent and the subagents, which can be shown in turn", async () => {
    expect(await show(claude.branch)).toMatchObject({ forkedFrom: claude.renamed });
    const [ofClaude, ofCodex] = [await show(claude.parent), await show(codex.parent)];
    expect(ofClaude.files).toEqual([vm.path(PROJECT, "notes.txt")]);
    for (const { thread, subagents, entries } of [ofClaude, ofCodex]) {
      expect(entries.slice(0, 3)).toMatchObject([{ kind: "prompt" }, { kind: "tool_call" }, { call: entries[1].call }]);
      expect(subagents).toMatchObject([{ parent: thread.id }]);
      expect(prompts(await show(subagents[0].id))).toEqual(["MARK_child"]);
    }
  });

  test("search finds what a thread would resume with, and not what was rewound", async () => {
    const found = async (word: string): Promise<string[]> =>
      (await laptop.json(["search", word, "--host", "vm1"])).threads.map(({ id }: Thread) => id).sort();
    expect(await found("MARK_redone")).toEqual([codex.rewound, codex.fork].sort());
    expect(await found("MARK_undone")).toEqual([]);
    expect(await found("MARK_compressed")).toEqual([codex.compressed]);
  });

  test("usage counts each request that the model answered once, across forks, rewinds and subagents", async () => {
    const { rows } = await laptop.json(["usage", "vm1", "--by", "harness"]);
    // Requests for a title offer no tools, and neither harness records them.
    const turns = vm.mock.requests().filter(({ tools }) => tools.length > 0);
    const ofClaude = turns.filter(({ body }) => "messages" in Object(body)).length;
    expect(rows).toMatchObject([
      { harness: "claude", requests: ofClaude, partial: false, costUsd: expect.any(Number) },
      { harness: "codex", requests: turns.length - ofClaude, partial: true, costUsd: null },
    ]);
  });

  test("a host that cannot decompress a thread lists it, and names it in a warning", async () => {
    const desktop = await lab.client("desktop");
    await vm.must("mv /usr/bin/zstd /usr/bin/zstd.away", { asRoot: true });
    const search = ["search", "MARK_compressed", "--host", "vm1"];
    const without = await desktop
      .json(search)
      .finally(() => vm.must("mv /usr/bin/zstd.away /usr/bin/zstd", { asRoot: true }));
    expect(without.warnings).toEqual([expect.stringMatching(new RegExp(`${codex.compressed}.*zstd`))]);
    expect(without.threads).toMatchObject([{ matches: [{ kind: "title" }] }]);
    expect((await desktop.json(search)).threads[0].matches).toHaveLength(3);
  });

  describe("deleting a Codex thread", () => {
    const rm = (...ids: string[]) => ["rm", "--yes", ...ids.map((id) => `vm1:${id}`)];
    const restore = async (id: string) =>
      expect(await laptop.mooring(["trash", "restore", `vm1:${id}`])).toMatchObject({ status: 0 });
    const resume = (id: string) => vm.must(["codex", "exec", "resume", id, "MARK_again"], { cwd: PROJECT });

    test("a fork blocks it unless it is named too, and both come back with their history and name", async () => {
      expect(await refusal(laptop, rm(codex.rewound))).toMatchObject({ status: 3, code: "has_dependants" });
      expect(await laptop.mooring(rm(codex.rewound, codex.fork))).toMatchObject({ status: 0 });
      expect((await codexThreads()).filter(({ id }) => id === codex.rewound || id === codex.fork)).toEqual([]);
      await restore(codex.rewound);
      await restore(codex.fork);
      expect(await resume(codex.fork)).toBe("SEEN[MARK_kept,MARK_redone,MARK_fork,MARK_again]");
      expect(await resume(codex.rewound)).toBe("SEEN[MARK_kept,MARK_redone,MARK_again]");
      expect((await codexThreads()).find(({ id }) => id === codex.rewound).name).toBe(NAME);
    });

    test("a live subagent blocks it; otherwise the subagent goes with it and comes back", async () => {
      const [{ id: child }] = (await show(codex.parent)).subagents;
      await withCodex(vm, async ({ call }) => {
        await call("thread/resume", { threadId: child });
        expect(await listed(laptop, child)).toMatchObject({ state: "external" });
        expect(await refusal(laptop, rm(codex.parent))).toMatchObject({ status: 3, code: "held" });
      });
      expect(await laptop.mooring(rm(codex.parent))).toMatchObject({ status: 0 });
      expect(await listed(laptop, child)).toBeUndefined();
      await restore(codex.parent);
      expect(await listed(laptop, child)).toMatchObject({ parent: codex.parent, state: "saved" });
    });

    test("a write-locked database changes nothing, and a retry works", async () => {
      const lock = `import sqlite3, sys
database = sqlite3.connect(".codex/thread_history_1.sqlite")
database.execute("BEGIN IMMEDIATE")
print("locked", flush=True)
sys.stdin.read()`;
      const before = await listed(laptop, codex.compressed);
      const locker = vm.spawn(["python3", "-c", lock]);
      await locker.waitFor("locked");
      expect(await refusal(laptop, rm(codex.compressed))).toMatchObject({ code: "store_busy" });
      expect(await listed(laptop, codex.compressed)).toEqual(before);
      locker.stdin.end();
      await locker.exited;
      expect(await laptop.mooring(rm(codex.compressed))).toMatchObject({ status: 0 });
      await restore(codex.compressed);
      expect(await resume(codex.compressed)).toBe("SEEN[MARK_compressed,MARK_again]");
    });
  });
});
