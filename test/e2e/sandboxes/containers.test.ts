import { beforeAll, describe, expect, test } from "vitest";
import { LAB_IMAGE, LabEngine } from "../../support/lab/engine.js";
import { describeLab, eventually, type Host, installed, type Machine } from "../../support/lab/index.js";

describeLab("sandboxes' containers", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let desktop: Machine;
  let engine: LabEngine;
  beforeAll(async () => {
    [vm, laptop, desktop] = await Promise.all([
      lab.host("vm1", { user: "ops", uid: 1001, harnesses: [] }),
      lab.client("laptop"),
      lab.client("desktop"),
    ]);
    engine = await LabEngine.start(vm);
  });
  const create = (name: string, ...flags: string[]) => laptop.json(["sandbox", "create", `vm1:${name}`, ...flags]);
  const inside = (name: string, script: string) =>
    laptop.must(["mooring", "sandbox", "shell", `vm1:${name}`, "--", "sh", "-ec", script]);
  const inspect = async (name: string) => JSON.parse(await engine.docker("inspect", await engine.container(name)))[0];
  const listed = async (name: string) =>
    (await laptop.json(["sandbox", "ls", "vm1"])).sandboxes.find((sandbox: { name: string }) => sandbox.name === name);

  test("runs as the host's user, with an init, no privileges and the limits asked for, over one login", async () => {
    const logins = async () => (await vm.read("/var/log/sshd.log", { asRoot: true })).split("Accepted").length;
    const before = await logins();
    const { status, sandbox } = await create("box", "--cpus", "1.5", "--memory", "256m", "--network", "none");
    expect(await logins()).toBe(before + 1);
    expect({ status, ...sandbox }).toMatchObject({ status: "created", state: "running", cpus: 1.5, runs: 0 });
    const { HostConfig, Mounts } = await inspect("box");
    expect(HostConfig).toMatchObject({ Init: true, PidsLimit: 4096, NanoCpus: 1.5e9, Memory: 256 << 20 });
    for (const { Source } of Mounts) expect(Source).toContain(`${engine.folder("box")}/`);
    const seen = await inside(
      "box",
      `id -u; node -p 'os.userInfo().homedir'; grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status; ls /sys/class/net
      touch ~/mine mine; ! touch /opt/mooring/mine 2>/dev/null`,
    );
    expect(seen).toBe("1001\n/home/agent\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\nlo");
    expect(await vm.must("stat -c %U home/mine work/mine", { cwd: engine.folder("box") })).toBe("ops\nops");
  });

  test("clients that create one name at once get one container", async () => {
    const racers = [laptop, desktop, laptop, desktop].map((client) => client.json(["sandbox", "create", "vm1:race"]));
    const outcomes = (await Promise.all(racers)).map(({ status }) => status);
    expect(outcomes.sort()).toEqual(["created", "running", "running", "running"]);
    expect(await engine.docker("ps", "-aq", "--filter", "label=mooring.sandbox=race")).toMatch(/^\w+$/);
  });

  test("a changed plan replaces the container and says what changed; flags outlast settings", async () => {
    const { Id } = await inspect("box");
    await desktop.write(".config/mooring/config.toml", '[sandbox]\nmemory = "1g"\nnetwork = "default"\nidle = "2h"\n');
    const { stderr } = await desktop.mooring(["sandbox", "create", "vm1:box", "--memory", "512m"]);
    expect(stderr).toContain("Replacing the container of vm1:box: memory 256m → 512m, idle never → 120m.");
    expect((await inspect("box")).Id).not.toBe(Id);
    expect((await create("box")).status).toBe("running");
    expect(await inside("box", "ls ~/mine mine")).toBe("/home/agent/mine\nmine");
  });

  test("a plan that the engine rejects is not kept", async () => {
    expect((await create("box", "--cpus", "9999")).error.message).toMatch(/could not create .* CPUs/);
    expect((await create("box")).sandbox).toMatchObject({ state: "running", cpus: 1.5 });
    expect((await create("never", "--cpus", "9999")).error.code).toBe("failed");
    expect(await vm.exists(engine.folder("never"))).toBe(false);
  });

  test("a shell has a terminal that follows the window, takes Ctrl-C, and gives its status", async () => {
    const terminal = laptop.terminal(["mooring", "sandbox", "shell", "vm1:box"], { rows: 30, cols: 100 });
    await terminal.waitFor("agent@box:/work$");
    terminal.resize(25, 90);
    terminal.type("until [ \"$(stty size)\" = '25 90' ]; do sleep 0.05; done; echo re''sized; sleep 999\r");
    await terminal.waitFor("resized");
    expect((await create("box", "--memory", "1g")).error).toMatchObject({
      code: "held",
      message: expect.stringContaining("1 open shell"),
    });
    terminal.type("\x03");
    await terminal.waitFor(/\^C\s+agent@box/);
    terminal.type("exit 7\r");
    expect(await terminal.exit()).toBe(7);
    expect(terminal.process.ttyRestored).toBe(true);
  });

  test("a command takes input, keeps its two outputs apart, and ends with the client that follows it", async () => {
    const shell = ["sandbox", "shell", "vm1:box", "--"];
    const input = "x".repeat(3 << 20);
    const piped = await laptop.mooring([...shell, "sh", "-c", "cat; echo oops >&2; exit 3"], { input });
    expect({ ...piped, stdout: piped.stdout === input }).toEqual({ status: 3, stdout: true, stderr: "oops\n" });
    expect((await laptop.mooring([...shell, "nonesuch"])).status).toBe(127);

    const follower = laptop.spawn(["mooring", ...shell, "sh", "-c", "echo following; sleep 4242"]);
    await follower.waitFor("following");
    follower.signal("SIGINT");
    await follower.exited;
    await eventually(async () => (await vm.processes(/sleep 4242|sshd: ops/)).length === 0);
  });

  test("a sandbox with --idle stops by itself, but not while it has a run or a shell", async () => {
    // Long enough for a loaded engine to start the keeper, and shorter than what follows.
    await create("busy", "--idle", "5s", "--image", await engine.standInImage());
    const { thread } = await laptop.json(["new", "claude", "--host", "vm1", "--sandbox", "busy", "--detach"]);
    await create("sleepy", "--idle", "2s");
    expect(await inside("sleepy", "sleep 3; echo awake")).toBe("awake");
    await eventually(async () => !(await inspect("sleepy")).State.Running);
    expect(await listed("sleepy")).toMatchObject({ state: "stopped", idleMs: 2000 });
    expect(await listed("busy")).toMatchObject({ state: "running", runs: 1 });
    await laptop.must(["mooring", "stop", thread.ref]);
    await eventually(async () => !(await inspect("busy")).State.Running);
  });

  test("forward reaches a port on the loopback of a sandbox that has no network", async () => {
    await inside("box", "echo served >page");
    const forward = laptop.spawn(["mooring", "forward", "vm1:box", "3000"]);
    expect(await forward.waitFor("Forwarding")).toContain("Nothing listens on port 3000");
    const serve = "mooring sandbox shell vm1:box -- python3 -um http.server -b 127.0.0.1 3000";
    const server = laptop.spawn(serve.split(" "));
    await server.waitFor("Serving");
    expect(await laptop.must("curl -sf http://127.0.0.1:3000/page")).toBe("served");
    for (const process of [server, forward]) process.signal("SIGTERM");
  });

  describe("images", () => {
    let bare: string;
    beforeAll(async () => {
      const lines = [
        `FROM ${LAB_IMAGE}`,
        "COPY . /srv/apt",
        "RUN dpkg -r dtach && echo 'deb [trusted=yes] file:/srv/apt ./' >/etc/apt/sources.list",
        "USER 1000",
        'ENTRYPOINT ["false"]',
      ];
      bare = await engine.build("bare", lines, `${await installed("engines")}/apt`);
    });
    const idOf = (image: string) => engine.docker("inspect", "-f", "{{.Id}}", image);

    test("the user's own is used as it is when it has dtach and Python, and gets a layer when not", async () => {
      const fit = await engine.build("fit", [`FROM ${LAB_IMAGE}`, "ENV OWN=yes"]);
      await create("own", "--image", fit);
      expect((await inspect("own")).Image).toBe(await idOf(fit));
      const { stderr } = await laptop.mooring(["sandbox", "create", "vm1:own", "--image", bare]);
      expect(stderr).toMatch(/Building mooring-sandbox:\w{12} from bare.*Step 1\/.*Replacing .* image \w+ → \w+/s);
      expect(await inside("own", "command -v dtach; id -u")).toBe("/usr/bin/dtach\n1001");
    });

    test("Mooring's own is built on the chosen base at first use, and only then", async () => {
      await desktop.write(".config/mooring/config.toml", `[sandbox]\nbase = "${bare}"\nharnesses = []\n`);
      const first = await desktop.mooring(["sandbox", "create", "vm1:built"]);
      expect(first).toMatchObject({ status: 0, stderr: expect.stringMatching(/Building .*Step 1\//s) });
      expect(await desktop.mooring(["sandbox", "create", "vm1:again"])).toMatchObject({ status: 0, stderr: "" });
      expect((await inspect("again")).Image).toBe((await inspect("built")).Image);
    });

    test("a build clears away Mooring's old images, but for the three newest and those of containers", async () => {
      const tags = [0, 1, 2, 3, 4].map((age) => `mooring-sandbox:00000000000${age}`);
      const others = ["mooring-sandbox:mine", "team/mooring-sandbox:000000000009"];
      await vm.must("tar -cf empty.tar -T /dev/null");
      const add = (tag: string) => engine.docker("import", "--message", tag, "empty.tar", tag);
      for (const tag of others) await add(tag);
      // An engine gives an image's time in whole seconds.
      for (const tag of tags) {
        const second = await vm.must("date +%s");
        await eventually(async () => (await vm.must("date +%s")) !== second);
        await add(tag);
      }
      await engine.docker("create", `${tags[0]}`, "true");
      const base = await engine.build("fresh", [`FROM ${bare}`, "ENV FRESH=yes"]);
      const { stderr } = await laptop.mooring(["sandbox", "create", "vm1:fresh", "--image", base]);
      expect(stderr).toContain(`Removing ${tags[1]} from vm1`);
      const left = (await engine.docker("images", "--format", "{{.Repository}}:{{.Tag}}")).split("\n");
      expect([...others, ...tags].filter((tag) => !left.includes(tag))).toEqual([tags[1]]);
    });

    test("a build that fails shows its last lines, and an image that cannot be pulled is named", async () => {
      const stuck = await engine.build("stuck", [`FROM ${bare}`, "USER root", "RUN rm /usr/bin/apt-get"]);
      expect((await create("none", "--image", stuck)).error.message).toContain("This image lacks dtach");
      const { error } = await create("none", "--image", "127.0.0.1:5999/absent");
      expect(`${error.message} ${error.hint}`).toMatch(/could not pull 127.0.0.1:5999\/absent.*docker pull/s);
      expect(await listed("none")).toBeUndefined();
    });
  });

  test("a host with no engine, or no right to it, gets the remedy, and the client's engine is never used", async () => {
    const other = await lab.host("vm2", { harnesses: [] });
    const own = laptop.spawn(["socat", "-d", "-d", "UNIX-LISTEN:/tmp/own.sock", "STDOUT"]);
    await own.waitFor("listening");
    const env = { DOCKER_HOST: "unix:///tmp/own.sock" };
    const attempt = async () => (await laptop.json(["sandbox", "create", "vm2:box"], { env })).error;
    expect(await attempt()).toMatchObject({
      code: "no_engine",
      message: expect.stringMatching(/^vm2: /),
      hint: expect.stringContaining("Install Docker"),
    });
    await other.must(`python3 -c "import socket; socket.socket(socket.AF_UNIX).bind('/run/docker.sock')"`, {
      asRoot: true,
    });
    expect((await attempt()).hint).toContain("usermod -aG docker");
    await other.must("chmod 666 /run/docker.sock", { asRoot: true });
    expect((await attempt()).hint).toContain("systemctl start docker");
    expect((await laptop.json(["sandbox", "create", "vm1:box"], { env })).status).toBe("running");
    expect(own.errors()).not.toContain("accepting");
    expect(await other.exists(".local/state/mooring/sandboxes/box")).toBe(false);
  });

  test.each([
    [["create", "box"], 2, "Name the host too"],
    [["create", "vm1:../up"], 2, "cannot name a sandbox"],
    [["create", "vm1:box", "--env", "KEY=hunter2"], 2, "--env takes the name of a variable."],
    [["create", "vm1:box", "--env", "UNSET"], 2, "UNSET is not set"],
    [["create", "vm1:box", "--env", "HOME"], 2, "HOME cannot be passed"],
    [["stop", "vm1:absent"], 4, "vm1: There is no sandbox named absent"],
    [["pull", "vm1:box"], 2, "not in a git repository"],
  ])("sandbox %j exits with %i", async (args, status, message) => {
    const result = await laptop.mooring(["sandbox", ...args]);
    expect(result).toMatchObject({ status, stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toContain("hunter2");
  });
});
