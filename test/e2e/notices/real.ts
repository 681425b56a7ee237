import { beforeAll, describe, expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import {
  ask,
  describeLab,
  eventually,
  type Host,
  installed,
  type Machine,
  needs,
  standIn,
} from "../../support/lab/index.js";
import { settled } from "../../support/runs.js";
import { SLOW, TABLE } from "../harnesses/table.js";
import { findSecret, NOTIFIER, type Receiver, SECRET, setAddress, startReceiver } from "./support.js";

export function describeWithRealPrograms(): void {
  describeLab("notices, with the real programs", (lab) => {
    let laptop: Machine;
    let phone: Machine;
    let vm: Host;
    let receiver: Receiver;
    const events = (id: string) => receiver.about(id).map(({ event }) => event);
    const idOf = (ref: string): Promise<string> =>
      eventually(async () => (await laptop.json(["show", ref])).thread.id ?? null);

    beforeAll(async () => {
      [laptop, phone, vm] = await Promise.all([
        lab.client("laptop"),
        lab.client("phone"),
        lab.host("vm1", { harnesses: TABLE.map((row) => row.lab), python: "3.8" }),
      ]);
      await vm.prepare("app");
      receiver = await startReceiver(phone);
      await setAddress(laptop, `http://phone:8080/${SECRET}`);
    });

    test.each(TABLE.slice(2))(
      "$name tells of a first turn and of a prompt after a resume",
      async ({ name }) => {
        await vm.prepare(name);
        const { ref } = (await laptop.json(["new", name, `vm1:${name}`, "--detach", "-p", "hello"])).thread;
        const notices = () => receiver.requests().filter(({ notice }) => notice.harness === name);
        const { thread: id } = (await eventually(() => notices()[0] ?? null, SLOW)).notice;
        await laptop.must(["mooring", "stop", ref]);
        await laptop.must(["mooring", "resume", ref, "--detach"]);
        await settled(laptop, vm, id);
        // A notice from another run shows that the notifier has had the time to judge this one's idling.
        const other = (await laptop.json(["new", "claude", "vm1:app", "--detach", "-p", "hello"])).thread;
        await receiver.next(other.id, "finished");
        await laptop.must(["mooring", "stop", other.ref]);
        expect(events(id)).toEqual(["finished"]);
        await laptop.must(["mooring", "send", ref, "again", "--wait"]);
        await eventually(() => notices().length > 1);
        await laptop.must(["mooring", "stop", ref]);
        await eventually(async () => expect(await vm.processes(NOTIFIER)).toEqual([]));
        expect(events(id)).toEqual(["finished", "finished"]);
      },
      3 * SLOW.timeoutMs,
    );

    describe.each(["claude", "codex"])("%s", (harness) => {
      test("tells of each turn once, and of no start, resume or turn that a person saw", async () => {
        const { ref } = (await laptop.json(["new", harness, "vm1:app", "--detach", "-p", "MARK_one"])).thread;
        const id = await idOf(ref);
        await receiver.next(id, "finished");
        await laptop.must(["mooring", "stop", ref]);
        await laptop.must(["mooring", "resume", ref, "--detach"]);
        await settled(laptop, vm, id);
        // Another run's notice shows that the notifier has had the time to judge this one.
        const other = (await laptop.json(["new", harness, "vm1:app", "--detach", "-p", "hello"])).thread;
        await receiver.next(await idOf(other.ref), "finished");
        const screen = laptop.terminal(["mooring", "resume", ref]);
        await screen.waitFor("SEEN[MARK_one]");
        await screen.submit("MARK_two");
        await screen.waitFor("SEEN[MARK_one,MARK_two]");
        await laptop.must(["mooring", "send", other.ref, "again", "--wait"]);
        const otherId = await idOf(other.ref);
        await eventually(() => expect(events(otherId)).toEqual(["finished", "finished"]));
        screen.type("\x1c");
        await screen.exit();
        for (const one of [ref, other.ref]) await laptop.must(["mooring", "stop", one]);
        await eventually(async () => expect(await vm.processes(NOTIFIER)).toEqual([]));
        expect(events(id)).toEqual(["finished"]);
      });
    });

    test("an approval is told of, and so is a turn that ends just after the lid was shut", async () => {
      const asking = await laptop.json(["new", "claude", "vm1:app", "--detach", "-p", ask.run("touch made")]);
      const screen = laptop.terminal(["mooring", "new", "claude", "vm1:app", "-p", `MARK_lid ${ask.hold("lid")}`]);
      await vm.mock.waitForRequest("MARK_lid");
      const { threads } = await laptop.json(["ls", "vm1", "--live"]);
      const { id } = threads.find(({ run }: { run: { controller: unknown } }) => run.controller);
      await lab.cut(laptop, vm);
      vm.mock.release("lid");
      await receiver.next(asking.thread.id, "waiting");
      await receiver.next(id, "finished");
      await lab.heal(laptop, vm);
      screen.hangUp();
    });

    test("a sandbox's notices come from the host, and nothing in it has the address", async () => {
      const engine = await LabEngine.start(vm);
      const box = ["--sandbox", "box", "--image", await engine.standInImage(), "--network", "none"];
      const { thread } = await laptop.json(["new", "claude", "vm1", ...box, "--detach", "-p", "hello"]);
      expect(await receiver.next(thread.id, "finished")).toMatchObject({
        text: '"hello" on vm1:box has finished.',
        sandbox: "box",
      });
      expect(await findSecret(vm)).toBe("");
    });

    test("ntfy shows the sentence, whatever the title holds", async (context) => {
      needs(context, "ntfy");
      const server = phone.spawn([`${await installed("ntfy")}/bin/ntfy`, "serve", "--listen-http", ":8081"]);
      await server.waitFor("Listening on");
      await setAddress(laptop, `http://phone:8081/${SECRET}`);
      // The real harnesses would ask the model for a title.
      await lab.host("vm2", { harnesses: [standIn] });
      await laptop.must("mooring doctor vm1 --notify");
      await laptop.must(["mooring", "new", "claude", "vm2", "--detach", "-p", 'Größe 🐛 <b> & "{{.v}}"']);
      const poll = `fetch("http://localhost:8081/${SECRET}/json?poll=1").then((r) => r.text()).then(console.log)`;
      await eventually(async () => {
        const lines = (await phone.must(["node", "-e", poll])).trim().split("\n");
        expect(lines.map((line) => JSON.parse(line))).toMatchObject([
          { title: "Mooring", message: "Notices from vm1 arrive here." },
          { title: "An agent has finished", message: '"Größe 🐛 <b> & "{{.v}}"" on vm2 has finished.' },
        ]);
      });
    });
  });
}
