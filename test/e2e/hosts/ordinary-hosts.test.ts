import { beforeAll, expect, test } from "vitest";
import { journal, standIn } from "../../support/lab/harnesses/stand-in.js";
import { describeLab, eventually, type HostOptions, type Machine } from "../../support/lab/index.js";
import { startServer } from "./servers.js";

/** The file that each shell reads even for `ssh HOST COMMAND`; dash has only its profile. */
const RC_FILES = {
  bash: ".bashrc",
  zsh: ".zshenv",
  dash: ".profile",
  fish: ".config/fish/config.fish",
  tcsh: ".tcshrc",
};

describeLab("any ordinary host", (lab) => {
  let laptop: Machine;
  const patient = ["--connect-timeout", "60s"];

  async function hostWithThread(name: string, options: HostOptions = {}) {
    const host = await lab.host(name, { harnesses: [standIn], ...options });
    // The stand-in needs one under this name.
    if (options.python) await host.must("ln -s /usr/local/bin/python3 /usr/bin/python3", { asRoot: true });
    return { host, id: await host.seed("claude", "ré sumé", "Grüße") };
  }

  /** Lists the host's one thread, resumes it and has a word with it. */
  async function listAndResume(name: string, id: string, env = {}, warnings: unknown[] = []): Promise<void> {
    const listing = await laptop.json(["ls", name, ...patient], { env });
    expect(listing).toMatchObject({ threads: [{ id, title: "Grüße" }], warnings });
    const terminal = laptop.terminal(["mooring", "resume", `${name}:${id}`, ...patient], { env });
    await terminal.waitFor(`READY ${id}`);
    await terminal.submit("hello");
    await terminal.waitFor("GOT[hello]");
    terminal.type("\x1c");
    expect(await terminal.exit()).toBe(0);
  }

  beforeAll(async () => {
    laptop = await lab.client("laptop");
  });

  test.concurrent.each(Object.entries(RC_FILES))("works under %s with a noisy, slow rc file", async (shell, rcFile) => {
    const { host, id } = await hostWithThread(shell, { shell: `/usr/bin/${shell}` });
    const noise =
      "printf 'no newline \\377'; echo oops >&2; sleep 0.2; (sleep 0.2; echo late; sleep 0.3; echo later) &";
    await host.write("noise", noise);
    await host.write(rcFile, "\nsh ~/noise\n", { append: true });
    await listAndResume(shell, id);
  });

  test.concurrent("works with a long home path, no dtach, Python 3.8 and a locale that the host lacks", async () => {
    const home = `/home/${"a very long name/".repeat(12)}dev`;
    const { host, id } = await hostWithThread("odd", { home, dtach: false, python: "3.8" });
    await laptop.write(".ssh/config", "Host odd\n  SendEnv LC_*\n", { append: true });
    await listAndResume("odd", id, { LC_ALL: "de_DE.ISO-8859-1" });
    expect((await journal(host, "start")).at(-1)?.cwd).toBe(`${home}/ré sumé`);
  });

  test.concurrent.each([1, -1])("works when the clocks differ by %i year", async (years) => {
    const { id } = await hostWithThread(`clock${years}`);
    const shift = `/home/dev/shift${years}.cjs`;
    await laptop.write(shift, `const now = Date.now; Date.now = () => now() + ${years} * 365 * 864e5;`);
    const env = { NODE_OPTIONS: `--require ${shift}` };
    await listAndResume(`clock${years}`, id, env, [expect.stringContaining("Its clock is")]);
  });

  test.concurrent("two aliases of one account list each thread once", async () => {
    const { host, id } = await hostWithThread("twin");
    const listing = await laptop.json(["ls", "twin", `dev@${host.address}`, ...patient]);
    expect(listing).toMatchObject({ threads: [{ id }], hosts: [{ status: "ok" }, { status: "ok" }] });
  });

  test.concurrent("a host with no Python, or an old one, gets a plain message", async () => {
    const host = await lab.host("bare", { harnesses: [] });
    const failure = async () => (await laptop.json(["ls", "bare", ...patient])).error;
    // The lab reaches the machine through this Python, so it is only put out of the user's reach.
    await host.must("chmod 700 /usr/bin/python3.[0-9]*; rm /usr/bin/python3", { asRoot: true });
    const message = "bare has no Python 3; Mooring needs Python 3.8 or later.";
    expect(await failure()).toMatchObject({ code: "unsupported_host", message });
    const old = '#!/bin/sh\n[ "$1" = -V ] || exit 126\necho Python 3.6.8\n';
    await host.write("/usr/bin/python3", old, { asRoot: true, mode: 0o755 });
    expect((await failure()).message).toBe("bare has Python 3.6.8; Mooring needs Python 3.8 or later.");
    await host.must("chmod 755 /usr/bin/python3.[0-9]*", { asRoot: true });
    expect(await laptop.json(["ls", "bare", ...patient])).toMatchObject({ hosts: [{ status: "ok" }] });
  });

  test.concurrent("a machine of a third system lists its own threads, and is refused as a remote host", async () => {
    const { host, id } = await hostWithThread("bsd");
    const python = `#!/bin/bash\nexec /usr/bin/python3 -I -S -X utf8 -c "import sys;sys.platform='freebsd14';\${@: -1}"\n`;
    await host.write("/opt/homebrew/bin/python3", python, { asRoot: true, mode: 0o755 });
    const withoutProc = "mount -t tmpfs none /proc; exec runuser -u dev -- mooring ls --json";
    const listing = await host.must(["unshare", "--mount", "sh", "-c", withoutProc], { asRoot: true });
    expect(JSON.parse(listing)).toMatchObject({ threads: [{ id, host: "local" }], hosts: [{ status: "ok" }] });
    const { error } = await laptop.json(["ls", "bsd", ...patient]);
    expect(error).toMatchObject({
      code: "unsupported_host",
      message: "bsd runs freebsd14; a host must run Linux or macOS.",
    });
  });

  test("of 600 configured hosts only the added ones are contacted", async () => {
    const { host } = await hostWithThread("fleet");
    const [client, server] = await Promise.all([lab.client("desktop"), startServer(host)]);
    const blocks = Array.from({ length: 600 }, (_, n) => `Host n${n}\n HostName fleet\n Port ${server.port}\n`);
    await client.write(".ssh/config", `${blocks.join("")}Host *\n HostKeyAlias fleet\n`);
    await client.must(["mooring", "host", "add", "n7", "n599", ...patient]);
    const before = await server.logins();
    expect((await client.json(["ls", ...patient])).threads).toHaveLength(1);
    expect(before.connections).toBeLessThanOrEqual(2);
    expect((await server.logins()).connections - before.connections).toBe(2);
  });

  test.concurrent.each(["ssh2", "openssh"])(
    "through %s, dead and hung hosts fail and the rest are listed",
    async (transport) => {
      const [good, dead, mute, stuck] = [
        `${transport}-good`,
        `${transport}-dead`,
        `${transport}-mute`,
        `${transport}-stuck`,
      ];
      const [{ host }, lost] = await Promise.all([hostWithThread(good), lab.host(dead, { harnesses: [] })]);
      const client = await lab.client(`${transport}-client`);
      await lab.cut(client, lost);
      const hanging = await startServer(host, "ForceCommand sleep 600");
      host.spawn(["socat", "TCP-LISTEN:2022,fork", "EXEC:sleep 600"]);
      const alias = (name: string, port: number) =>
        `Host ${name}\n HostName ${good}\n HostKeyAlias ${good}\n Port ${port}\n`;
      await client.write(".ssh/config", alias(mute, 2022) + alias(stuck, hanging.port), { append: true });
      await eventually(() => host.must("ss -Hltn sport = 2022 | grep ."));
      const args = ["ls", dead, mute, stuck, good, "--transport", transport, "--connect-timeout", "6s", "--json"];
      const { status, stdout } = await client.mooring(args);
      const failed = (name: string, why: string) => ({
        name,
        status: "unreachable",
        error: expect.stringContaining(why),
      });
      expect(JSON.parse(stdout)).toMatchObject({
        threads: [{ host: good }],
        hosts: [failed(dead, dead), failed(mute, "no answer"), failed(stuck, "did not start"), { status: "ok" }],
      });
      expect(status).toBe(6);
      await eventually(async () => (await client.processes(/^ssh /)).length === 0);
    },
  );
});
