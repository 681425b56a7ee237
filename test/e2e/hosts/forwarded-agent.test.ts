import { beforeAll, expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, eventually, type Machine } from "../../support/lab/index.js";
import { settled, startOf, useFleet } from "../../support/runs.js";

describeLab("a forwarded SSH agent", (lab) => {
  const fleet = useFleet(lab);

  beforeAll(async () => {
    for (const client of [fleet.laptop, fleet.desktop]) {
      client.env.SSH_AUTH_SOCK = client.path("agent");
      await client.must(`ssh-agent -a ~/agent >/dev/null; ssh-keygen -qt ed25519 -N '' -C ${client.name} -f git; ssh-add -q git
        echo 'ForwardAgent yes' >>.ssh/config`);
    }
  });

  /** The keys that `git push` would find, in the environment of the run's harness. */
  async function keysOf(run: string): Promise<string[]> {
    const { pid } = await startOf(fleet.vm, run);
    const { stdout } = await fleet.vm.sh(
      `env "$(grep -z ^SSH_AUTH_SOCK= /proc/${pid}/environ | tr -d '\\0')" ssh-add -l`,
    );
    return [...stdout.matchAll(/(\w+) \(ED25519\)/g)].map(([, name = ""]) => name);
  }

  async function attach(client: Machine, verb: string, id: string) {
    const terminal = client.terminal(["mooring", verb, `vm1:${id}`]);
    await terminal.waitFor(`READY ${id}`);
    return terminal;
  }

  test("is that of whoever has control, long after the first link has closed, and never a watcher's", async () => {
    const { laptop, desktop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const run = (await laptop.json(["resume", `vm1:${id}`, "--detach"])).thread.run.id;
    await eventually(async () => expect(await keysOf(run)).toEqual([]));
    await attach(laptop, "resume", id);
    expect(await keysOf(run)).toEqual(["laptop"]);
    const taker = await attach(desktop, "takeover", id);
    await attach(laptop, "watch", id);
    expect(await keysOf(run)).toEqual(["desktop"]);
    taker.type("\x1c");
    await settled(laptop, vm, id);
    expect(await keysOf(run)).toEqual([]);
  });

  test("gives way to one that the login shell has chosen", async () => {
    const { laptop, vm } = fleet;
    await vm.must(`ssh-agent -a ~/own >/dev/null; ssh-keygen -qt ed25519 -N '' -C own -f git; SSH_AUTH_SOCK=~/own ssh-add -q git
      echo 'export SSH_AUTH_SOCK=~/own' >.bashrc`);
    const id = await vm.seed("claude", "app", "first");
    const run = (await laptop.json(["resume", `vm1:${id}`, "--detach"])).thread.run.id;
    await attach(laptop, "resume", id);
    expect(await keysOf(run)).toEqual(["own"]);
    await vm.must("rm .bashrc");
  });

  test("never reaches a sandbox", async () => {
    const { laptop, vm } = fleet;
    const engine = await LabEngine.start(vm);
    await laptop.must(["mooring", "sandbox", "create", "vm1:box", "--image", await engine.standInImage()]);
    await laptop.terminal(["mooring", "new", "claude", "--host", "vm1", "--sandbox", "box"]).waitFor("READY");
    const look = "grep -l SSH_AUTH_SOCK /proc/[0-9]*/environ; find / -xdev -name 'agent.[0-9]*'; echo looked";
    expect(await engine.docker("exec", await engine.container("box"), "sh", "-c", look)).toBe("looked");
    expect(await vm.must(["find", engine.folder("box"), "-name", "agent"])).toBe("");
  });
});
