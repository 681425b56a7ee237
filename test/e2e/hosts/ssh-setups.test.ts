import { beforeAll, describe, expect, test } from "vitest";
import { standIn } from "../../support/lab/harnesses/stand-in.js";
import { describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { type Server, startServer } from "./servers.js";
import { MAKE_KEYS, SETUPS, type Setup } from "./setups.js";

describeLab("reaching a host", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let thread: string;
  const patient = ["--connect-timeout", "60s"];

  /** Starts an sshd, and adds it to the client's configuration under the name that it gives. */
  async function setUp(setup: Partial<Setup>): Promise<{ name: string; server: Server }> {
    const server = await startServer(vm, setup.server);
    const name = `h${server.port}`;
    const own = (setup.config ?? "").replace("$PORT", String(server.port));
    const block = `Host ${name}\n${own}\nHostName vm\nPort ${server.port}\nUserKnownHostsFile ~/${name}.known\n`;
    await laptop.must(`cat >>.ssh/config; (${setup.known ?? "echo $NAME $KEY"}) >${name}.known`, {
      input: block,
      env: { NAME: `[vm]:${server.port}`, KEY: vm.hostKey, FILE: `${name}.plain` },
    });
    return { name, server };
  }

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm", { harnesses: [standIn] }), lab.client("laptop")]);
    await laptop.must(MAKE_KEYS);
    // Within one host's block it would leave the file unreadable for the others.
    await laptop.must("sed -i '1i IgnoreUnknown UseKeychain' .ssh/config");
    await vm.write(".ssh/authorized_keys", `${await laptop.must("cat keys/{rsa,ecdsa}.pub")}\n`, { append: true });
    await vm.must("echo dev:secret | chpasswd; ssh-keygen -q -N '' -t rsa -b 2048 -f /etc/ssh/rsa", { asRoot: true });
    await laptop.write("keys/host-rsa.pub", await vm.read("/etc/ssh/rsa.pub"));
    await laptop.write("keys/host.pub", vm.hostKey);
    await laptop.must("ssh-keygen -q -s keys/authority -h -I vm -n vm keys/host.pub");
    for (const file of ["authority.pub", "host-cert.pub"]) {
      await vm.write(`/etc/ssh/${file}`, await laptop.read(`keys/${file}`), { asRoot: true });
    }
    thread = await vm.seed("claude", "app", "Hello");
  });

  describe("has the outcome of `ssh HOST true`", () => {
    test.concurrent.for(SETUPS)("with $name", async (setup, { expect }) => {
      const { name, server } = await setUp(setup);
      const { outcome, env, refused = 0, connections = 1 } = setup;
      const connects = outcome === "ssh2" || outcome === "OpenSSH";
      const mooring = (...args: string[]) => laptop.mooring([...args, "--json", "--verbose", ...patient], { env });

      const listed = await mooring("ls", name);
      const logins = await server.logins();
      expect(logins.connections, listed.stderr).toBe(connections);
      expect(logins.refused, listed.stderr).toBeLessThanOrEqual(refused);
      const plain = await laptop.run(["ssh", name, "true"], { env });
      expect([plain.status === 0, listed.status === 0], plain.stderr + listed.stderr).toEqual([connects, connects]);
      if (connects) {
        expect(listed.stderr.match(/(?<=: using )\w+/g)?.at(-1)).toBe(outcome);
        expect(JSON.parse(listed.stdout).threads).toMatchObject([{ id: thread }]);
      }
      const resumed = JSON.parse((await mooring("resume", `${name}:${thread}`, "--detach")).stdout);
      expect(resumed).toMatchObject(connects ? { thread: { id: thread } } : { error: { code: outcome } });
    });
  });

  test("directives meant for interactive logins do not get in the way of either transport", async () => {
    const config = `RemoteCommand tmux\nRequestTTY force\nLocalForward 80 localhost:80\nExitOnForwardFailure yes
      PermitLocalCommand yes\nLocalCommand touch ran\nSessionType none\nForkAfterAuthentication yes\nLogLevel QUIET`;
    const { name } = await setUp({ config });
    for (const transport of ["ssh2", "openssh"]) {
      expect((await laptop.json(["ls", name, "--transport", transport, ...patient])).threads).toHaveLength(1);
    }
    expect(await laptop.exists("ran")).toBe(false);
  });

  test("prompts come one at a time and name their host; with no terminal the other hosts are listed", async () => {
    const server = "PasswordAuthentication yes\nAuthenticationMethods publickey,password\nLoginGraceTime 0";
    const hosts = [await setUp({ server }), await setUp({ server }), await setUp({ known: ":" })];
    const locked = await setUp({ config: "IdentityFile ~/keys/locked" });
    const names = [...hosts, locked].map(({ name }) => name);
    const piped = await laptop.mooring(["ls", "vm", ...names, ...patient]);
    expect(piped).toMatchObject({ status: 6, stdout: expect.stringContaining("Hello") });
    for (const name of names) expect(piped.stderr).toContain(`${name} needs login`);

    const terminal = laptop.terminal(["mooring", "ls", ...patient, ...names]);
    const prompts = () =>
      terminal.history().match(/^h\d+: (dev@vm's password|Enter passphrase|The authenticity)/gm) ?? [];
    for (let turn = 1; turn <= names.length; turn++) {
      await expect.poll(prompts, { timeout: 60_000 }).toHaveLength(turn);
      const prompt = prompts().at(-1) ?? "";
      terminal.type(prompt.includes("password") ? "secret\r" : prompt.includes("passphrase") ? "phrase\r" : "yes\r");
    }
    expect(await terminal.exit(), terminal.history()).toBe(0);
    expect(
      prompts()
        .map((prompt) => prompt.split(":")[0])
        .sort(),
    ).toEqual(names);
    expect(terminal.raw()).not.toContain("secret");
    expect(terminal.process.ttyRestored).toBe(true);
    for (const { server } of [...hosts, locked])
      expect(await server.logins()).toMatchObject({ accepted: 1, refused: 0 });
    expect(await laptop.must("find /tmp -name 'mooring-*'")).toBe("");
  });

  test("Ctrl-C at a prompt restores the terminal and costs no failed login", async () => {
    const { name, server } = await setUp({ server: "PasswordAuthentication yes\nPubkeyAuthentication no" });
    const terminal = laptop.terminal(["mooring", "ls", name, ...patient]);
    await terminal.waitFor("password:");
    terminal.type("\x03");
    expect(await terminal.exit()).toBe(130);
    expect(terminal.process.ttyRestored).toBe(true);
    expect(await server.logins()).toMatchObject({ refused: 0 });
    expect(await laptop.must("find /tmp -name 'mooring-*'")).toBe("");
  });

  test.concurrent.for(["ssh2", "openssh"])(
    "%s shows a banner's link and waits for the person",
    async (transport, { expect }) => {
      const approved = `/tmp/${transport}-approved`;
      const approval = `#!/bin/sh\nuntil [ -e ${approved} ]; do sleep 0.1; done; cat /home/dev/.ssh/authorized_keys\n`;
      await vm.write(`/etc/ssh/${transport}-approval`, approval, { asRoot: true, mode: 0o755 });
      await vm.write("/etc/ssh/banner", "To log in, visit https://login.test/a/1\n", { asRoot: true });
      const { name } = await setUp({
        server: `Banner /etc/ssh/banner\nAuthorizedKeysFile none\nAuthorizedKeysCommandUser dev
        AuthorizedKeysCommand /etc/ssh/${transport}-approval`,
      });
      const listing = laptop.spawn(["mooring", "ls", name, "--transport", transport, "--connect-timeout", "8s"]);
      await listing.waitFor(`${name}: To log in, visit https://login.test/a/1`);
      // The person takes longer than the connect timeout.
      await vm.must(`sleep 8; touch ${approved}`);
      expect(await listing.exited).toMatchObject({ status: 0, stdout: expect.stringContaining("Hello") });
    },
  );

  test("a host name that starts with a dash, and a broken configuration, are usage errors", async () => {
    expect(await laptop.mooring(["ls", "--", "-v"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("is not a host name"),
    });
    await laptop.write("broken", "Host vm\n  Prot 22\n");
    const { status, stderr } = await laptop.mooring(["ls", "vm", "--ssh-config", "broken"]);
    expect(stderr).toContain("line 2");
    expect(status).toBe(2);
  });
});
