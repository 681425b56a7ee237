import { beforeAll, expect, test } from "vitest";
import { describeLab, type Host, type Machine, standIn } from "../../support/lab/index.js";
import { listed, refusal, STATE } from "../../support/runs.js";
import { copies, fingerprint, makeCheckout, save } from "./support.js";

describeLab("rm and trash", (lab) => {
  let laptop: Machine;
  let vm: Host;

  beforeAll(async () => {
    [laptop, vm] = await Promise.all([lab.client("laptop"), lab.host("vm1", { harnesses: [standIn] })]);
    await laptop.must("mooring host add vm1");
    await makeCheckout(vm, "app");
  });

  test("it previews and asks in a terminal, and needs --yes without one", async () => {
    const { id, transcript, text } = await save(vm);
    expect(await refusal(laptop, ["rm", id])).toMatchObject({ status: 2, code: "confirmation_required" });
    expect(await laptop.json(["rm", id, "--dry-run"])).toMatchObject({ threads: [{ files: [{ path: transcript }] }] });
    for (const [answer, status, left] of [
      ["", 1, [text]],
      ["y", 0, []],
    ] as const) {
      const terminal = laptop.terminal(["mooring", "rm", id]);
      expect(await terminal.waitFor("[y/N]")).toContain(transcript);
      terminal.type(`${answer}\r`);
      expect([await terminal.exit(), await copies(vm, id)]).toEqual([status, left]);
    }
    expect(await refusal(laptop, ["stop", id])).toMatchObject({ status: 4, hint: expect.stringContaining("restore") });
  });

  test("purge asks, says what remains, and like rm --stop leaves the checkout alone", async () => {
    const { id } = await save(vm);
    await vm.write(".claude/history.jsonl", `{"display":"MARK_saved","sessionId":"${id}"}\n`);
    const before = await fingerprint(vm, "app");
    await laptop.must(["mooring", "resume", id, "--detach"]);
    const [{ entry }] = (await laptop.json(["rm", id, "--stop", "--assume-stopped", "--yes"])).threads;
    expect(await refusal(laptop, ["trash", "purge", id])).toMatchObject({ code: "confirmation_required" });
    expect(await laptop.json(["trash", "purge", "--older-than", "1d", "--yes"])).toMatchObject({ threads: [] });

    const purged = await laptop.mooring(["trash", "purge", id, "--yes"]);
    expect(purged).toMatchObject({ status: 0, stderr: expect.stringMatching(/Destroyed 1 thread.*history\.jsonl/s) });
    expect(await vm.must(["ls", `${STATE}/trash`])).not.toContain(entry);
    expect(await refusal(laptop, ["trash", "restore", id])).toMatchObject({ status: 4 });
    expect(await fingerprint(vm, "app")).toBe(before);
  });

  test("of several threads, one that is running stays and the exit status is 6", async () => {
    const [free, busy, neighbour] = [await save(vm, "a-b"), await save(vm), await save(vm, "a/b")];
    await laptop.must(["mooring", "resume", busy.id, "--detach"]);
    const { status, stdout } = await laptop.mooring(["rm", busy.id, "nosuchthread", free.id, "--yes", "--json"]);
    expect({ status, ...JSON.parse(stdout) }).toMatchObject({
      status: 6,
      threads: [{ id: free.id }],
      errors: [{ code: "not_found" }, { code: "held" }],
    });
    expect(await listed(laptop, busy.id)).toMatchObject({ state: "running" });
    expect([await copies(vm, free.id), await copies(vm, neighbour.id)]).toEqual([[], [neighbour.text]]);

    const stopped = await laptop.mooring(["stop", busy.id, `vm1:${busy.id}`, neighbour.id, free.id, "--json"]);
    expect({ status: stopped.status, ...JSON.parse(stopped.stdout) }).toMatchObject({
      status: 6,
      threads: [
        { id: busy.id, status: "stopped", state: "saved" },
        { id: neighbour.id, status: "not_running" },
      ],
      errors: [{ code: "not_found" }],
    });
  });

  /** A thread that last changed 40 days ago. */
  async function saveOld(directory: string) {
    const saved = await save(vm, directory);
    await vm.must(["touch", "-d", "40 days ago", saved.transcript]);
    return saved;
  }
  const ids = ({ threads }: { threads: { id: string }[] }) => threads.map(({ id }) => id);

  test("--older-than sums up, spares what is pinned or has changed meanwhile, and --last undoes it", async () => {
    const [old, pinned, changed, elsewhere] = await Promise.all([
      saveOld("old"),
      saveOld("old"),
      saveOld("old"),
      saveOld("app"),
    ]);
    await laptop.must(["mooring", "pin", `vm1:${pinned.id}`]);
    const terminal = laptop.terminal(["mooring", "rm", "--older-than", "30d", "--host", "vm1", "--dir", "~/old"]);
    expect(await terminal.waitFor("Move 2 threads to the trash? [y/N]")).toMatch(
      /2 threads of claude on vm1, last changed 40 d ago\s+Skipped 1 pinned thread/,
    );
    await vm.must(["touch", changed.transcript]);
    terminal.type("y\r");
    expect(await terminal.exit()).toBe(0);
    expect(terminal.history()).toMatch(/Moved 1 thread .*trash restore --last.*Skipped 1 thread that changed/s);
    const left = await Promise.all([old, pinned, changed, elsewhere].map(({ id }) => copies(vm, id)));
    expect(left).toEqual([[], [pinned.text], [changed.text], [elsewhere.text]]);
    expect(await laptop.json(["trash", "restore", "--last"])).toMatchObject({ threads: [{ id: old.id }], errors: [] });
    expect(await copies(vm, old.id)).toEqual([old.text]);

    await vm.must(["rm", pinned.transcript]);
    expect((await laptop.json(["ls", "vm1"])).warnings).toContainEqual(
      expect.stringContaining(`trash restore ${pinned.id}`),
    );
    await laptop.must(["mooring", "rm", "--host", "vm1", old.id, "--yes"]);
    expect(ids(await laptop.json(["trash", "restore", old.id, pinned.id]))).toEqual([old.id, pinned.id]);
    expect(await copies(vm, pinned.id)).toEqual([pinned.text]);
  });

  test("a restore overwrites nothing, and a restored thread is not swept at once", async () => {
    const { id, transcript, text } = await save(vm);
    const history = `.claude/file-history/${id}/a@v1`;
    await vm.write(history, "ours");
    await vm.must(["touch", "-d", "29 days ago", transcript]);
    await laptop.must(["mooring", "rm", id, "--yes"]);
    for (const path of [transcript, history]) {
      await vm.write(path, `${text}{}\n`);
      expect(await refusal(laptop, ["trash", "restore", id])).toMatchObject({ status: 3, code: "occupied" });
      expect(await vm.must(`cat ${path}; rm ${path}`)).toBe(`${text}{}`);
    }
    await laptop.must(["mooring", "trash", "restore", id]);
    expect([await copies(vm, id), await vm.read(history)]).toEqual([[text], "ours"]);
    expect(await vm.must(["find", transcript, "-mtime", "-1"])).toBe(transcript);
  });

  test("while a host is unreachable, a part of an id needs its host", async () => {
    const { id, text } = await save(vm);
    const part = id.slice(0, 8);
    await laptop.write(".ssh/config", "Host dead\n  HostName vm1\n  Port 1\n", { append: true });
    await laptop.write(".config/mooring/config.toml", "[hosts.dead]\n");
    const expected = { status: 5, hint: expect.stringContaining(`vm1:${part}`) };
    expect(await refusal(laptop, ["rm", part, "--yes"])).toMatchObject(expected);
    expect(await refusal(laptop, ["move", part, "local"])).toMatchObject(expected);
    expect(await copies(vm, id)).toEqual([text]);
    await laptop.must(["mooring", "rm", `vm1:${part}`, "--yes"]);
    expect(await refusal(laptop, ["trash", "purge", part, "--yes"])).toMatchObject(expected);
    await laptop.must(["mooring", "trash", "restore", part]);
    await laptop.must("rm .config/mooring/config.toml");
  });

  test("on a full disk rm and restore fail with nothing lost, and purge still makes room", async () => {
    const host = await lab.host("vm2", { harnesses: [] });
    const [state, store] = [await host.smallDisk(STATE, 8192), await host.smallDisk(".claude", 1024)];
    const { id, text } = await save(host, "app", 300_000);
    const name = `vm2:${id}`;
    const full = { status: 1, code: "disk_full" };
    await listed(laptop, id, "vm2");
    await state.fill();
    expect(await refusal(laptop, ["rm", name, "--yes"])).toMatchObject(full);
    expect([await copies(host, id), (await listed(laptop, id, "vm2")).state]).toEqual([[text], "saved"]);
    await state.free();

    await laptop.must(["mooring", "rm", name, "--yes"]);
    await store.fill();
    expect(await refusal(laptop, ["trash", "restore", name])).toMatchObject(full);
    await store.free();
    await laptop.must(["mooring", "trash", "restore", name]);
    expect(await copies(host, id)).toEqual([text]);

    await laptop.must(["mooring", "rm", name, "--yes"]);
    await state.fill();
    await laptop.must(["mooring", "trash", "purge", name, "--yes"]);
    expect(await host.must(["ls", `${STATE}/trash`])).toBe("");
  });
});
