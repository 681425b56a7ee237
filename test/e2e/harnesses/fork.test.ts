import { beforeAll, describe, expect, test, vi } from "vitest";
import type { Thread } from "../../../src/core/thread.js";
import { ask, describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { refusal } from "../../support/runs.js";
import { replySaved, SLOW, TABLE } from "./table.js";

const ROWS = TABLE.filter(({ name }) => process.env.ALL_HARNESSES || name === "claude" || name === "codex");
const STAYS = ["opencode", "grok", "qwen", "kilo"];
const WORKTREES = ".local/share/mooring/worktrees";

vi.setConfig({ testTimeout: 4 * SLOW.timeoutMs });

describeLab("fork, with the real harnesses", (lab) => {
  let vm: Host;
  let laptop: Machine;

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([
      lab.host("vm1", { harnesses: ROWS.map((row) => row.lab) }),
      lab.client("laptop"),
    ]);
  });

  const fork = async (source: string, ...args: string[]): Promise<Thread> => {
    const document = await laptop.json(["fork", source, "--detach", ...args]);
    expect(document).toMatchObject({ status: "started", thread: { id: expect.any(String) } });
    expect(source).not.toContain(document.thread.id);
    return document.thread;
  };
  const send = (thread: string, text: string) => laptop.must(["mooring", "send", thread, text, "--wait"]);

  describe.each(ROWS.filter(({ name }) => name !== "copilot"))("$name", ({ name }) => {
    let source: string;
    const state = (folder: string) => vm.must("git rev-parse HEAD; git status --short; cat ./*", { cwd: folder });

    beforeAll(async () => {
      await vm.must(`mkdir -p ${name}/src; cd ${name}; git init -q; echo one >src/tracked; git add .
        git -c user.name=dev -c user.email=dev@lab commit -qm first; echo two >>src/tracked; echo new >src/untracked`);
      source = `vm1:${await vm.seed(name, `${name}/src`, "MARK_shared")}`;
    }, 2 * SLOW.timeoutMs);

    if (name === "gemini") {
      test("copies a thread in its own directory only while it is not running", async () => {
        const copy = await fork(source);
        expect(await send(copy.ref, "MARK_copy")).toContain("SEEN[MARK_shared,MARK_copy]");
        await laptop.must(["mooring", "stop", copy.ref]);
        // The run stays for the next test.
        await laptop.must(["mooring", "resume", source, "--detach"]);
        expect(await refusal(laptop, ["fork", source, "--detach"])).toMatchObject({ status: 3, code: "held" });
        expect(await send(source, "MARK_source")).toContain("SEEN[MARK_shared,MARK_source]");
      });
    }

    if (name !== "gemini") {
      test("copies a thread that is running, and each goes its own way", async () => {
        await laptop.must(["mooring", "resume", source, "--detach"]);
        const copy = await fork(source);
        expect(copy.directory).toBe(vm.path(name, "src"));
        expect(await send(copy.ref, "MARK_copy")).toContain("SEEN[MARK_shared,MARK_copy]");
        expect(await send(source, "MARK_source")).toContain("SEEN[MARK_shared,MARK_source]");
        await replySaved(laptop, copy.ref, "SEEN[MARK_shared,MARK_copy]");
        await Promise.all([copy.ref, source].map((thread) => laptop.must(["mooring", "stop", thread])));
      });
    }

    if (!STAYS.includes(name)) {
      test("works in a worktree on a copy of the work", async () => {
        const [folder, before] = [`${WORKTREES}/${name}-b/src`, await state(`${name}/src`)];
        // Answers the harness's question about the folder beforehand. The worktree's place must be free.
        await vm.prepare(folder);
        await vm.must(`rm -r ${WORKTREES}/${name}-b`);
        const copy = await fork(source, "--worktree", `${name}-b`, "--unattended");
        expect(copy).toMatchObject({ directory: vm.path(folder), worktree: `${name}-b` });
        expect(await state(folder)).toBe(before);

        const reply = await send(copy.ref, `MARK_apart ${ask.run("echo three >>tracked")}`);
        expect(reply).toContain("SEEN[MARK_shared,MARK_source,MARK_apart]");
        expect(await vm.read(`${folder}/tracked`)).toBe("one\ntwo\nthree\n");
        expect(await state(`${name}/src`)).toBe(before);
        const { thread } = await laptop.json(["stop", copy.ref]);
        expect(thread).toMatchObject({ id: copy.id, state: "saved", directory: vm.path(folder) });
      });
    }

    if (STAYS.includes(name)) {
      test("is refused a worktree, with the reason", async () => {
        const refused = await refusal(laptop, ["fork", source, "--detach", "--worktree", `${name}-b`]);
        expect(refused).toMatchObject({ status: 2, message: expect.stringMatching(/into another directory: \w+/) });
        expect(await vm.exists(`${WORKTREES}/${name}-b`)).toBe(false);
      });
    }
  });

  if (ROWS.some(({ name }) => name === "copilot")) {
    test("Copilot CLI is refused, with the reason", async () => {
      const id = await vm.seed("copilot", "copilot", "MARK_shared");
      const refused = await refusal(laptop, ["fork", `vm1:${id}`, "--detach"]);
      expect(refused).toMatchObject({ status: 2, message: expect.stringContaining("/fork") });
    });
  }
});
