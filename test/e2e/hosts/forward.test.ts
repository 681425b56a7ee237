import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, type Machine } from "../../support/lab/index.js";

describeLab("mooring forward", (lab) => {
  let vm: Host;
  let laptop: Machine;

  async function forward(...args: string[]) {
    const process = laptop.spawn(["mooring", "forward", ...args, "--json", "--connect-timeout", "60s"]);
    await process.waitFor("Forwarding");
    await process.waitFor("}}\n");
    return { process, localPort: JSON.parse(process.output()).forward.localPort as number };
  }

  async function listen(address: string, program: string): Promise<void> {
    await vm.spawn(["socat", "-d", "-d", "-t", "600", `${address},fork`, `SYSTEM:${program}`]).waitFor("listening");
  }

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([
      lab.host("vm", { harnesses: [], sshd: "DisableForwarding yes" }),
      lab.client("laptop"),
    ]);
    await listen("TCP4-LISTEN:3000,bind=127.0.0.1", "cat");
    await laptop.must("head -c 5M /dev/urandom >data");
  });

  test.each(["ssh2", "openssh"])(
    "carries parallel connections whole through %s, on loopback only",
    async (transport) => {
      const { process, localPort } = await forward("vm", "3000", "--transport", transport);
      expect(localPort).toBe(3000);
      expect(await laptop.must("ss -Hltn | awk '{print $4}'")).toBe("127.0.0.1:3000");
      await Promise.all([1, 2, 3].map(() => laptop.must("socat -t 600 - TCP:127.0.0.1:3000 <data | cmp - data")));
      process.signal("SIGINT");
      expect((await process.exited).status).toBe(0);
      await eventually(async () => (await vm.processes("python3 -I")).length === 0);
    },
  );

  test("waits for a server that starts later, even on ::1, and moves aside from a port that is taken", async () => {
    const first = await forward("vm", "4000");
    await first.process.waitFor("Nothing listens on port 4000");
    const second = await forward("vm", "4000");
    expect(second.localPort).not.toBe(4000);
    expect(
      (await laptop.json(["forward", "vm", "4000", "--local-port", "4000", "--connect-timeout", "60s"])).error.code,
    ).toBe("occupied");
    await listen("TCP6-LISTEN:4000,bind=[::1]", "echo hello");
    expect(await laptop.must(`socat -u TCP:127.0.0.1:${second.localPort} -`)).toBe("hello");
    for (const { process } of [first, second]) process.signal("SIGTERM");
  });

  test("a silent link resets its connections, and the next one logs in again", async () => {
    const { process, localPort } = await forward("vm", "3000");
    const open = laptop.spawn(["socat", "-d", "-", `TCP:127.0.0.1:${localPort}`]);
    open.stdin.write("before\n");
    await open.waitFor("before");
    await lab.cut(laptop, vm);
    await open.waitFor("Connection reset");
    await lab.heal(laptop, vm);
    expect(await laptop.must(`echo after | socat -t 600 - TCP:127.0.0.1:${localPort}`)).toBe("after");
    process.signal("SIGTERM");
  });

  test.each([
    [["vm", "0"], "bad_usage"],
    [["vm", "http"], "bad_usage"],
    [["local", "3000"], "bad_usage"],
    [["vm:nothing", "3000"], "not_found"],
  ])("%j fails with %s", async (args, code) => {
    expect((await laptop.json(["forward", ...args, "--connect-timeout", "60s"])).error.code).toBe(code);
  });
});
