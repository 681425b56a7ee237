import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, type Machine, standIn } from "../../support/lab/index.js";
import { describeWithRealPrograms } from "./real.js";
import { findSecret, NOTIFIER, type Receiver, SECRET, setAddress, startReceiver } from "./support.js";

describeLab("notices", (lab) => {
  let laptop: Machine;
  let vm: Host;
  let receiver: Receiver;
  const start = async (prompt: string, ...flags: string[]) =>
    (await laptop.json(["new", "claude", "vm1", "--detach", "-p", prompt, ...flags])).thread;
  const noNotifier = (host: Host) => eventually(async () => expect(await host.processes(NOTIFIER)).toEqual([]));

  beforeAll(async () => {
    const options = { harnesses: [standIn] };
    let phone: Machine;
    [laptop, phone, vm] = await Promise.all([lab.client("laptop"), lab.client("phone"), lab.host("vm1", options)]);
    receiver = await startReceiver(phone);
  });

  test("with the laptop off, one process tells of waiting, finishing and failing, and ends with the last run", async () => {
    await setAddress(laptop, `http://dev:pass%40word@phone:8080/${SECRET}`);
    const waiting = await start("/wait go", "--name", "upload");
    const working = await start('hold until go Größe 🐛\n"{{.v}}"\r\nX-Title: no');
    const stopped = await start("/busy never");
    await laptop.must(["mooring", "stop", stopped.ref]);
    expect(await findSecret(laptop)).toBe(`${laptop.path(".config/mooring/config.toml")}\n`);
    await laptop.powerOff();

    expect(await receiver.next(waiting.id, "waiting")).toMatchObject({
      text: '"upload" on vm1 is waiting for you.',
      title: "waiting until go",
      host: "vm1",
      harness: "claude",
    });
    expect(await vm.processes(NOTIFIER)).toHaveLength(1);
    expect(await findSecret(vm)).toBe("");

    await vm.write("go", "");
    const { title } = await receiver.next(working.id, "finished");
    expect(title).toMatch(/^hold until go Größe 🐛[^\r\n]*$/);
    await receiver.next(waiting.id, "finished");
    for (const { pid } of await vm.processes(/stand-in\/claude/)) await vm.kill(pid);
    await noNotifier(vm);
    const events = (id: string) => receiver.about(id).map(({ event }) => event);
    expect([waiting, working, stopped].map(({ id }) => events(id))).toEqual([
      ["waiting", "finished", "failed"],
      ["finished", "failed"],
      [],
    ]);
    expect(receiver.requests()[0]).toMatchObject({
      method: "POST",
      path: `/${SECRET}`,
      headers: { authorization: `Basic ${btoa("dev:pass@word")}`, "content-type": "application/json" },
    });
    expect(await findSecret(vm)).toBe("");
    await laptop.boot();
  });

  test("a receiver that hangs holds up no run and no other receiver, and one that fails once is tried again", async () => {
    await setAddress(laptop, `http://phone:8080/hang-${SECRET}`);
    const first = await start("hello");
    await receiver.next(first.id, "finished");
    await setAddress(laptop, `http://phone:8080/flaky-${SECRET}`);
    const second = await start("hello");
    expect(await laptop.must(["mooring", "send", first.ref, "again", "--wait"])).toContain("GOT[again]");
    await eventually(() => expect(receiver.about(second.id)).toHaveLength(2));

    for (const { pid } of await vm.processes(/runs\/notices\//)) await vm.sh(`kill -9 ${pid}`);
    const { stdout } = await laptop.mooring(["doctor", "vm1"]);
    expect(stdout).toMatch(/warning +notices +2 of the agents that are running will send none\n +> /);
    await Promise.all([first, second].map(({ ref }) => laptop.must(["mooring", "stop", ref])));
  });

  test("`doctor` and the next launch say that notices fail, and never name the address", async () => {
    await setAddress(laptop, `http://phone:8080/moved-${SECRET}`);
    const tried = await laptop.mooring(["doctor", "vm1", "--notify", "--verbose"]);
    expect(tried.stdout).toMatch(
      /fault +notices +The test notice did not arrive: the receiver answered with status 302/,
    );
    expect(tried.status).toBe(1);
    expect(receiver.requests().filter(({ path }) => path === "/elsewhere")).toEqual([]);
    const launched = await laptop.mooring(["new", "claude", "vm1", "--detach", "--verbose"]);
    expect(launched.stderr).toMatch(/vm1: The last notice, \d+ min ago, did not arrive: .* 302\. Send a test notice/);
    expect(JSON.stringify([tried, launched]) + (await findSecret(vm))).not.toContain(SECRET);

    await setAddress(laptop, `http://phone:8080/${SECRET}`);
    expect(await laptop.must("mooring doctor vm1 --notify")).toMatch(/ok +notices +the receiver took a test notice/);
    expect(await vm.exists(".local/state/mooring/notices/failure.json")).toBe(false);
  });

  test("a Mac tells of a headless turn", async () => {
    const mac = await lab.host("mac", { harnesses: [standIn], system: "mac" });
    const id = await mac.seed("claude", "app", "first");
    await laptop.must(["mooring", "send", `mac:${id}`, "second"]);
    expect(await receiver.next(id, "finished")).toMatchObject({ text: '"first" on mac has finished.' });
    await noNotifier(mac);
  });
});

// They take too long for CI.
if (process.env.ALL_HARNESSES) describeWithRealPrograms();
