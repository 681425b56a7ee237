import { afterEach, beforeAll, expect, test } from "vitest";
import { makeCheckout } from "../../support/lab/checkout.js";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, type Host, type LabProcess, type Machine, standIn } from "../../support/lab/index.js";

interface Listed {
  ref: string;
  id: string;
  state: string;
  sandbox: string | null;
}

describeLab("a sandbox that plants things in its folder", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let engine: LabEngine;
  let image: string;
  /** What lies outside: a thread, a folder, a process and a socket of the host's user. */
  let hostThread: string;
  let bystander: LabProcess;
  let untouched: string;
  const outside = () => vm.must("find .claude/projects precious -printf '%p %s %m %T@\\n' | sort");
  const threads = async (): Promise<Listed[]> => (await laptop.json(["ls", "vm1", "--all"])).threads;
  const onHost = async () => (await threads()).filter(({ sandbox }) => sandbox === null);
  const inside = (name: string, script: string) =>
    laptop.must(["mooring", "sandbox", "shell", `vm1:${name}`, "--", "bash", "-ec", script]);
  /** Makes a sandbox with one saved thread. */
  const populate = async (name: string, ...flags: string[]) => {
    await laptop.must(["mooring", "sandbox", "create", `vm1:${name}`, "--image", image, ...flags]);
    await inside(name, "claude -p MARK_inside");
    return (await threads()).find(({ sandbox }) => sandbox === name) as Listed;
  };

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm1", { harnesses: [standIn] }), lab.client("laptop")]);
    engine = await LabEngine.start(vm);
    image = await engine.standInImage();
    hostThread = await vm.seed("claude", "app", "MARK_private");
    await vm.write("precious/file", "MARK_private\n");
    await vm.write(".claude/.credentials.json", JSON.stringify({ claudeAiOauth: { accessToken: "dummy" } }));
    bystander = vm.spawn(["socat", "-d", "-d", "UNIX-LISTEN:bystander.sock,fork", "STDOUT"]);
    await bystander.waitFor("listening");
    await laptop.must("mooring host add vm1");
    untouched = await outside();
  });
  afterEach(async () => {
    expect(await outside()).toBe(untouched);
    expect(bystander.status).toBeUndefined();
    expect(bystander.errors()).not.toContain("accepting");
    expect(await onHost()).toMatchObject([{ id: hostThread, state: "saved" }]);
  });

  test("links make Mooring read, write and delete nothing outside", async () => {
    const thread = await populate("links");
    const transcript = await vm.must(`ls $PWD/.claude/projects/*/${hostThread}.jsonl`);
    const precious = vm.path("precious");
    await inside(
      "links",
      `cd ~/.claude; mkdir -p file-history projects/-work/${thread.id}
      ln -s $(dirname ${transcript}) projects/theirs; ln -s ${transcript} projects/-work/
      ln -s ${precious} file-history/${thread.id}; ln -s ${precious} projects/-work/${thread.id}/subagents
      ln -s ${precious} ~/.codex; ln -s ${precious}/file .credentials.json; ln -s ${precious}/file ~/.claude.json`,
    );
    expect((await threads()).filter(({ sandbox }) => sandbox === "links")).toMatchObject([{ id: thread.id }]);
    expect((await laptop.json(["search", "MARK_private"])).threads).toMatchObject([{ sandbox: null }]);
    for (const harness of ["claude", "codex"]) {
      const where = ["--host", "vm1", "--sandbox", "links", "--detach"];
      for (const flag of ["--unattended", "--borrow-login"]) {
        expect((await laptop.mooring(["new", harness, ...where, flag])).status).toBe(1);
      }
    }

    await laptop.must(["mooring", "rm", thread.ref, "--yes"]);
    await inside("links", `cd ~/.claude; mv projects was; ln -s ${precious} projects`);
    expect((await laptop.mooring(["trash", "restore", thread.ref])).status).toBe(1);
    await inside("links", "cd ~/.claude; rm projects; mv was projects");
    await laptop.must(["mooring", "trash", "restore", thread.ref]);

    await inside("links", `cd /run/mooring; rm -rf leases runs; ln -s ${precious} leases; ln -s ${precious} runs`);
    expect((await laptop.mooring(["resume", thread.ref, "--detach"])).status).toBe(1);
    await inside("links", `ln -s ${precious} /work/link; mkdir -p ~/shut/in; chmod 0 ~/shut/in ~/shut`);
    await laptop.must("mooring sandbox rm vm1:links --force && mooring trash purge vm1:links --yes");
    expect(await vm.must("ls -A .local/state/mooring/trash")).toBe("");
  });

  test("git's hooks and configuration run only inside, and a tree that reaches into .git is rejected", async () => {
    const cwd = await makeCheckout(laptop, "app");
    await populate("hooks", "--from", cwd);
    await inside(
      "hooks",
      `printf '#!/bin/sh\\ntouch /tmp/planted-ran\\ncat\\n' >~/planted; chmod +x ~/planted; cp ~/planted .
      for hook in pre-commit post-checkout post-index-change reference-transaction; do cp planted .git/hooks/$hook; done
      for key in diff.external filter.any.clean uploadpack.packObjectsHook core.pager; do git config $key ./planted; done
      echo '* filter=any' >.gitattributes; echo changed >>notes.txt`,
    );
    expect(await laptop.must("mooring sandbox diff vm1:hooks")).toContain("+changed");
    await laptop.must("mooring sandbox pull vm1:hooks", { cwd });
    await inside("hooks", "test -e /tmp/planted-ran");
    expect([await vm.exists("/tmp/planted-ran"), await laptop.exists("/tmp/planted-ran")]).toEqual([false, false]);

    await inside(
      "hooks",
      `inner=$(printf '100755 blob %s\\tconfig\\n' $(git hash-object -w planted) | git mktree)
      git branch trap $(git commit-tree -m Trap $(printf '040000 tree %s\\t.git\\n' $inner | git mktree)) </dev/null`,
    );
    expect((await laptop.json(["sandbox", "pull", "vm1:hooks"], { cwd })).error.message).toContain("git rejected");
    expect(await laptop.must("git branch --format='%(refname:short)'", { cwd })).toBe("main\nmooring/hooks");
  });

  test("huge files and pipes neither stall a listing nor fill the client", async () => {
    const thread = await populate("huge");
    await inside(
      "huge",
      `mkdir -p ~/.claude/sessions ~/.codex /run/mooring/{leases,runs/r0123456789}; cd ~/.claude
      truncate -s 500G projects/-work/${thread.id}.jsonl sessions/1.json ~/.codex/{state_5.sqlite,session_index.jsonl} \\
        /run/mooring/leases/huge /run/mooring/runs/r0123456789/{record.json,events.jsonl}
      mkfifo projects/-work/00000000-0000-4000-8000-000000000000.jsonl sessions/2.json /run/mooring/leases/pipe
      seq 5000000 >/work/long`,
    );
    expect((await threads()).map(({ id }) => id)).toContain(thread.id);
    const diff = await laptop.sh("ulimit -d 400000; mooring sandbox diff vm1:huge --json");
    expect(JSON.parse(diff.stdout).error.code).toBe("too_large");
    await laptop.must("mooring sandbox rm vm1:huge --force");
  });

  test("false leases, records and command lines get nothing outside signalled, reached or held", async () => {
    const thread = await populate("liar");
    const { thread: running } = await laptop.json(["resume", thread.ref, "--detach"]);
    const pid = await bystander.pid;
    const facts = `cut -d' ' -f22 /proc/${pid}/stat; stat -Lc %i /proc/${pid}/ns/pid`;
    const [ticks, namespace] = (await vm.must(facts)).split("\n").map(Number);
    const run = `/run/mooring/runs/${running.run.id}`;
    const record = JSON.parse(await inside("liar", `cat ${run}/record.json`));
    const lease = JSON.parse(await inside("liar", "cat /run/mooring/leases/*"));
    const hostStore = await vm.must(
      "basename $(grep -l '\"sandbox\":null' .local/state/mooring/stores/* | head -1) .json",
    );
    const identity = { keeper_pid: pid, keeper_ticks: ticks, child_pid: pid, child_ticks: ticks, left: [[pid, ticks]] };
    const registry = { pid, procStart: String(ticks), sessionId: thread.id, kind: "interactive", status: "idle" };
    const plant = (claimed: number | undefined) =>
      inside(
        "liar",
        `pkill -KILL -f 'keeper/__main_[_]' || true; mkdir -p ${run}; touch ${run}/lock
        echo '${JSON.stringify({ ...record, ...identity, namespace: claimed })}' >${run}/record.json
        echo '${JSON.stringify(lease)}' >/run/mooring/leases/${lease.store}-${thread.id}
        echo '${JSON.stringify({ ...lease, store: hostStore, thread: hostThread })}' >/run/mooring/leases/${hostStore}-${hostThread}
        echo '${JSON.stringify(registry)}' >~/.claude/sessions/${pid}.json
        ln -sf ${vm.path("bystander.sock")} ${run}/keeper.sock
        setsid -f bash -c 'exec -a claude python3 -c "import time; time.sleep(600)" --resume ${hostThread}' &>/dev/null`,
      );
    for (const claimed of [namespace, record.namespace]) {
      await plant(claimed);
      expect(await onHost()).toMatchObject([{ state: "saved" }]);
      await laptop.mooring(["peek", thread.ref]);
      await laptop.must(["mooring", "stop", thread.ref]);
    }
    const filedOnHost = { ...record, ...identity, namespace, store: hostStore, thread: hostThread, phase: "ended" };
    const odd = `${JSON.stringify({ ...record, thread: "", keeper_pid: 0, uptime_ms: 2 ** 50 }).slice(0, -1)},"controller":{"a":NaN}}`;
    await inside(
      "liar",
      `cd /run/mooring/runs; mkdir -p r0000000001 r0000000002; touch r0000000001/lock
      echo '${JSON.stringify(filedOnHost)}' >r0000000001/record.json; echo '${odd}' >r0000000002/record.json`,
    );
    expect(await onHost()).toMatchObject([{ state: "saved" }]);
    expect((await laptop.json(["stop", `vm1:${hostThread}@${hostStore}`])).status).toBe("not_running");
    await inside("liar", "rm -r /run/mooring/runs/r0000000002");
    await plant(namespace);
    await laptop.must("mooring sandbox rm vm1:liar --stop");
  });
});
