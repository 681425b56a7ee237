import { beforeAll, expect, test } from "vitest";
import type { Session } from "../../../src/board/operations/records.js";
import { serve } from "../../support/board/served.js";
import { ask, describeLab, eventually, type Host, type Machine } from "../../support/lab/index.js";

const CHECKOUT = `git init -q -b main "$1"; cd "$1"; mkdir src; git remote add origin "$2"
  git -c user.name=dev -c user.email=dev@example.com commit -q --allow-empty -m first; git pack-refs --all`;

describeLab("board sync", (lab) => {
  let vm1: Host;
  let vm2: Host;
  let laptop: Machine;
  let claudeId: string;
  const sessions = async (...filter: string[]): Promise<Session[]> =>
    (await laptop.json(["board", "sessions", ...filter])).sessions;
  const mainSession = async () => (await sessions()).find(({ harnessId }) => harnessId === claudeId) as Session;
  const entries = async () => (await laptop.json(["board", "entries", String((await mainSession()).id)])).entries;

  beforeAll(async () => {
    [vm1, vm2, laptop] = await Promise.all([lab.host("vm1"), lab.host("vm2", { python: "3.8" }), lab.client("laptop")]);
    await vm1.must(["sh", "-ec", CHECKOUT, "sh", "web", "git@github.com:acme/web.git"]);
    await vm2.must(["sh", "-ec", CHECKOUT, "sh", "clone", "https://owner:hunter2@github.com/Acme/web"]);
    await vm2.must("git -C clone worktree add -q -b fix ../tree; mkdir tree/src");
    await vm1.write(".claude/settings.json", JSON.stringify({ permissions: { allow: ["Write", "Agent"] } }));
    const write = (path: string) => ask.write(vm1.path(path), "text");
    const patch = "*** Begin Patch\n*** Add File: upload.ts\n+text\n*** End Patch";
    [claudeId] = await Promise.all([
      vm1.seed("claude", "web", `${write("web/src/upload.ts")} ${write("notes.md")} ${ask.spawn(write("web/sub.ts"))}`),
      vm2.seed("codex", "tree/src", ask.run(`apply_patch <<'END'\n${patch}\nEND`)),
    ]);
    await vm2.seed("codex", "elsewhere", "Not in a repository");
    await laptop.write(
      ".config/mooring/config.toml",
      "[hosts.vm1]\n[hosts.vm2]\n[prices.mock-model]\ninput = 1\noutput = 1\ncache_read = 1\n",
    );
  });

  test("two harnesses on two hosts edit one file, and the overlap appears with no hook", async () => {
    const synced = await laptop.json(["board", "sync"]);
    expect(synced).toMatchObject({ sessions: 3, warnings: [], overlaps: [{ path: "src/upload.ts" }] });
    const sides = synced.overlaps[0].sessions.map(({ harness, host }: Session) => `${harness} on ${host}`);
    expect(sides.sort()).toEqual(["claude on vm1", "codex on vm2"]);
    expect(await laptop.json(["board", "sync"])).toMatchObject({ sessions: 3, overlaps: [] });
    expect(await sessions()).toHaveLength(3);
  });

  test("a session has its branch, head, usage, subagents and the files in its repository, but no text", async () => {
    const [codex] = await sessions("--harness", "codex");
    const head = await vm2.must("git -C tree rev-parse HEAD");
    expect(codex).toMatchObject({ repository: "github.com/acme/web", branch: "fix", head, state: "active" });
    expect(codex?.costUsd).toBeGreaterThan(0);
    const main = await mainSession();
    expect(await laptop.json(["board", "session", "show", String(main.id)])).toMatchObject({
      session: { branch: "main", head: await vm1.must("git -C web rev-parse HEAD"), entries: 0, title: null },
      subagents: [{ parent: main.id, entries: 0, title: "mock subagent" }],
      touched: { files: ["src/upload.ts"] },
    });
    expect(await sessions("--path", "sub.ts")).toMatchObject([{ parent: main.id }]);
  });

  test("--share-text sends the conversation once, and `serve` goes on sending what is new", async () => {
    await laptop.must("mooring board sync vm1 --share-text");
    expect((await mainSession()).title).toMatch(/^WRITE_/);
    const first = await entries();
    expect(first.slice(0, 3)).toMatchObject([
      { kind: "prompt" },
      { kind: "tool_call", name: "Write" },
      { kind: "tool_result" },
    ]);
    await laptop.write(".config/mooring/config.toml", "[board]\nshare_text = true\n", { append: true });
    const { process } = await serve(laptop, ["--sync-every", "1s"]);
    await vm1.must(["claude", "-p", "--resume", claudeId, "MARK_more"], { cwd: "web" });
    const more = [{ kind: "prompt", text: "MARK_more" }, { kind: "message" }];
    await eventually(async () => expect(await entries()).toMatchObject([...first, ...more]));
    process.signal("SIGTERM");
    expect((await process.exited).status).toBe(0);
  });

  test("a host that does not answer keeps no other from being synced", async () => {
    const { status, stdout } = await laptop.mooring(["board", "sync", "vm1", "nowhere"]);
    expect([status, stdout]).toEqual([6, "Synced 2 sessions.\n"]);
  });
});
