import { beforeAll, expect, test } from "vitest";
import type { Check } from "../../../src/api/types.js";
import { helperPackage } from "../../../src/hosts/helper-package.js";
import { describeLab, eventually, type Host, type Machine, releasedClient, standIn } from "../../support/lab/index.js";
import { listed, refusal, STATE, settled, turns } from "../../support/runs.js";
import { copies, save } from "../trash-and-move/support.js";

const LEDGER = `${STATE}/ledger.db`;

describeLab("damage on a host", (lab) => {
  let laptop: Machine;
  let released: Machine;
  let vm: Host;

  beforeAll(async () => {
    [laptop, released, vm] = await Promise.all([
      lab.client("laptop"),
      releasedClient(lab, "released"),
      lab.host("vm1", { harnesses: [standIn] }),
    ]);
    await vm.prepare("app");
  });

  async function doctor(...flags: string[]): Promise<{ status: number | null; checks: Check[] }> {
    const { status, stdout } = await laptop.mooring(["doctor", "vm1", "--json", ...flags]);
    const checks: Check[] = JSON.parse(stdout).hosts[0].checks;
    return { status, checks: checks.filter(({ name }) => ["ledger", "repair", "threads"].includes(name)) };
  }

  const remove = async (client: Machine, id: string) => (await client.json(["rm", `vm1:${id}`, "--yes"])).threads[0];
  const containing = (text: string) => expect.stringContaining(text);

  test("an overwritten ledger is named, stops no run, and is rebuilt for both releases", async () => {
    const [ours, seen, unseen] = [await save(vm), await save(vm), await save(vm)];
    const running = await vm.seed("claude", "app", "first");
    await remove(laptop, ours.id);
    await remove(released, seen.id);
    await laptop.must("mooring trash ls vm1");
    const { entry } = await remove(released, unseen.id);
    await vm.write(LEDGER, "x".repeat(5000));

    const hint = "Rebuild it: mooring doctor vm1 --repair";
    const named = { status: 1, code: "store_unreadable", message: containing("ledger.db, is damaged"), hint };
    expect(await refusal(laptop, ["trash", "restore", `vm1:${ours.id}`])).toEqual(named);
    expect(await refusal(laptop, ["rm", `vm1:${running}`, "--yes"])).toEqual(named);
    expect((await laptop.mooring(["ls", "vm1"])).stderr).toContain(hint);
    expect(await doctor()).toMatchObject({ status: 1, checks: [{ name: "ledger", status: "fault", remedy: hint }] });
    await laptop.must(`mooring resume vm1:${running} --detach; mooring stop vm1:${running}`);

    const { status, checks } = await doctor("--repair");
    expect(checks).toMatchObject([
      { status: "ok", detail: containing("rebuilt 2 entries of the trash; the damaged ledger is kept as /") },
      { status: "warning", detail: containing("not rebuilt: whatever the ledger has lost of its log") },
      { name: "ledger", status: "ok" },
      { status: "warning", detail: `not rebuilt: ${vm.path(STATE, "trash", entry)} has neither a row nor a label` },
      { name: "threads", status: "ok" },
    ]);
    expect(status).toBe(0);
    expect(await vm.must(`cat ${LEDGER}.damaged-*`)).toBe("x".repeat(5000));
    await released.must(`mooring trash restore vm1:${ours.id}`);
    await laptop.must(`mooring trash restore vm1:${seen.id}`);
    expect([await copies(vm, ours.id), await copies(vm, seen.id)]).toEqual([[ours.text], [seen.text]]);
    expect((await laptop.mooring(["trash", "ls", "vm1"])).stderr).toBe(
      "warning: The ledger on vm1 has lost 1 folder of its trash. See: mooring doctor vm1 --repair\n",
    );
    expect(await vm.must(`cat ${STATE}/trash/${entry}/files/0; rm -r ${STATE}/trash/${entry}`)).toBe(
      unseen.text.trim(),
    );
  });

  test("an emptied ledger that the release has begun anew keeps its new rows, and gets the old ones back", async () => {
    const [before, after] = [await save(vm), await save(vm)];
    await remove(laptop, before.id);
    await vm.write(LEDGER, "");
    expect(await refusal(laptop, ["trash", "ls", "vm1"])).toMatchObject({ status: 1, message: containing("emptied") });
    await remove(released, after.id);
    expect((await doctor()).checks[0]).toMatchObject({ status: "fault", detail: "it has lost 1 entry of the trash" });
    expect((await doctor("--repair")).status).toBe(0);
    const { threads } = await released.json(["trash", "ls", "vm1"]);
    expect(threads).toMatchObject([{ id: after.id }, { id: before.id }]);
  });

  test.each([
    ["bytecode that is cut short", "truncate -s 100 __pycache__/*.pyc ops/__pycache__/threads.*.pyc"],
    [
      "a source that holds only zeros",
      "s=$(stat -c %s ops/threads.py); : >ops/threads.py; truncate -s $s ops/threads.py",
    ],
  ])("a helper with %s is mended", async (_, damage) => {
    await vm.must(damage, { cwd: `${STATE}/helpers/${helperPackage().hash}/mooring_helper` });
    expect((await laptop.mooring(["ls", "vm1"])).status).toBe(0);
  });

  test("old helpers go with their caches, but for the latest and one that something runs from", async () => {
    await vm.must(`cd ${STATE}; for age in 2 3 4 5; do
      mkdir -p helpers/old$age/mooring_helper; touch cache/inventory-old$age.db; touch -d "$age days ago" helpers/old$age
    done`);
    await released.must("mooring ls vm1");
    const keeper = vm.spawn(["sh", "-c", "read _", vm.path(STATE, "helpers/old5/keeper/__main__.py")]);
    await eventually(async () => (await vm.processes("old5")).length > 0);
    await laptop.must("mooring ls vm1");
    await eventually(async () => {
      expect(await vm.must(`cd ${STATE}; echo helpers/old* cache/*-old*`)).toBe(
        "helpers/old2 helpers/old5 cache/inventory-old2.db cache/inventory-old5.db",
      );
    });
    keeper.stdin.end();
  });

  test("a store that is moved and linked keeps its trash, prompts, offers, log and refs, and has one lease", async () => {
    const deleted = await save(vm);
    const { ref: deletedRef } = await remove(laptop, deleted.id);
    const id = await vm.seed("claude", "app", "first");
    const { ref } = await listed(laptop, id);
    const person = laptop.terminal(["mooring", "resume", ref]);
    await person.waitFor(`READY ${id}`);
    const { prompt } = await laptop.json(["send", ref, "parked before"]);
    const { handoff } = await laptop.json(["handoff", "offer", ref, "--goal", "Finish it"]);

    await vm.must("mv .claude elsewhere; ln -s elsewhere .claude");
    const moved = await listed(laptop, id);
    expect(moved.ref).not.toBe(ref);
    expect(moved.state).toBe("running");
    expect(await refusal(laptop, ["rm", moved.ref, "--yes", "--assume-stopped"])).toMatchObject({ status: 3 });
    expect((await laptop.json(["send", "--list", moved.ref])).prompts).toMatchObject([{ id: prompt.id }]);
    await laptop.must(["mooring", "send", moved.ref, "parked after"]);
    person.type("\x1c");
    await eventually(async () => expect((await turns(vm, id)).slice(-2)).toEqual(["parked before", "parked after"]));
    await settled(laptop, vm, id);
    const taken = await laptop.json(["handoff", "take", `vm1:${handoff.id}`, "--detach"]);
    expect(taken).toMatchObject({ handoff: { id: handoff.id, state: "retired" } });
    await laptop.must(["mooring", "stop", ref]);
    for (const name of [ref, moved.ref]) {
      const actions = (await laptop.json(["log", name])).events.map(({ action }: { action: string }) => action);
      expect(actions).toEqual(expect.arrayContaining(["start", "attach", "stop"]));
    }

    await laptop.must(["mooring", "resume", ref, "--detach"]);
    expect(await listed(released, id)).toMatchObject({ ref: moved.ref, state: "running" });
    expect(await vm.must(`cat ${STATE}/run/leases/*-${id} | grep -o '"kind":"run"' | wc -l`)).toBe("2");
    await released.must(["mooring", "stop", moved.ref]);
    await laptop.must(["mooring", "trash", "restore", deletedRef]);
    expect(await vm.read(deleted.transcript)).toBe(deleted.text);
  });

  test("Ctrl-C in a long rm says what was done, and how to finish", async () => {
    const threads = [await save(vm), await save(vm), await save(vm)];
    const [first, stuck, last] = threads.map(({ id }) => id);
    // A lease whose lock is held makes a delete wait.
    const store = (await listed(laptop, stuck ?? "")).ref.split("@")[1];
    const lock = "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, fcntl.LOCK_EX); input()";
    const holder = vm.spawn(["python3", "-c", lock, `${STATE}/run/leases/${store}-${stuck}`]);
    await eventually(() => vm.exists(`${STATE}/run/leases/${store}-${stuck}`));
    const terminal = laptop.terminal(["mooring", "rm", "--yes", ...threads.map(({ id }) => `vm1:${id}`)], {
      cols: 200,
    });
    await terminal.waitFor(`undo:  mooring trash restore vm1:${first?.slice(0, 8)}`);
    terminal.type("\x03");
    await terminal.waitFor("Interrupted. 1 of 3 threads went to the trash, and the next may have.");
    await terminal.waitFor(new RegExp(`finish:  mooring rm --yes vm1:${stuck}@${store} vm1:${last}@${store}`));
    holder.stdin.end();
  });

  test("a host that has turned read-only is listed, and says why it takes no change", async () => {
    const { id } = await save(vm);
    const readOnly = (path: string) => vm.must(`mount --bind -o ro ${path} ${path}`, { asRoot: true });
    const named = { status: 1, code: "read_only_host", message: containing("is on a read-only filesystem") };
    await readOnly(vm.path("elsewhere"));
    expect(await refusal(laptop, ["rm", `vm1:${id}`, "--yes"])).toMatchObject(named);
    await readOnly(vm.path(STATE));
    expect(await refusal(laptop, ["resume", `vm1:${id}`, "--detach"])).toMatchObject(named);
    expect(await listed(laptop, id)).toBeDefined();
  });
});
