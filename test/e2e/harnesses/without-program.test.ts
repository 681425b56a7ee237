import { beforeAll, describe, expect, test } from "vitest";
import type { Listing } from "../../../src/core/thread.js";
import { describeLab, eventually, type Host, type Machine } from "../../support/lab/index.js";

/** Notes how it was started, and stays until it is stopped. */
const STAND_IN = `#!/bin/sh
echo "\${0##*/} $* in $PWD\${OPENCODE_DB:+ with $OPENCODE_DB}" >>~/launches
while read -r _; do :; done
`;

const DATABASE = ".local/share/opencode/opencode.db";
const SCHEMA_V2 = `
CREATE TABLE session_v2 (id text PRIMARY KEY, project_id text, parent_id text, fork_session_id text, directory text,
  title text, time_created integer, time_updated integer, time_archived integer, time_idle integer);
CREATE TABLE session_message (id text PRIMARY KEY, session_id text REFERENCES session_v2 (id) ON DELETE CASCADE,
  type text, seq integer, time_created integer, time_updated integer, data text);`;

describeLab("harnesses whose real program the lab lacks", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let directory: string;

  const mooring = (...args: string[]) => laptop.must(["mooring", ...args]);
  const list = async (name: string) => (await laptop.json<Listing>(["ls", "--harness", name])).threads;
  const launches = async (id: string) => (await vm.read("launches")).split("\n").filter((line) => line.includes(id));

  beforeAll(async () => {
    vm = await lab.host("vm1", { harnesses: [] });
    laptop = await lab.client("laptop");
    directory = await vm.prepare("app");
    for (const program of ["railway-agent-tui", "my-agent", "opencode2"]) {
      await vm.write(`/usr/local/bin/${program}`, STAND_IN, { asRoot: true, mode: 0o755 });
    }
    await laptop.write(
      ".config/mooring/config.toml",
      '[harnesses.mine]\nprogram = "my-agent"\nopen = ["--thread={id}"]\n',
    );
    await mooring("host", "add", "vm1");
  });

  test.each([
    { name: "railway", argv: (id: string) => ["railway-agent-tui", "--session", id] },
    { name: "mine", argv: (id: string) => ["my-agent", `--thread=${id}`] },
  ])("$name is started and resumed by id under a lease, and never deleted", async ({ name, argv }) => {
    const { id } = (await laptop.json(["new", name, "--host", "vm1", "--dir", directory, "--detach"])).thread;
    expect(await laptop.json(["resume", id, "--detach"])).toMatchObject({ status: "running" });
    await eventually(async () => expect(await launches(id)).toHaveLength(1));
    await mooring("stop", id);
    expect(await list(name)).toMatchObject([{ id, directory, state: "saved" }]);
    expect(await laptop.json(["resume", id, "--detach"])).toMatchObject({ status: "started" });
    const launch = `${argv(id).join(" ")} in ${directory}`;
    await eventually(async () => expect(await launches(id)).toEqual([launch, launch]));
    await mooring("stop", id);

    expect((await laptop.json(["rm", id, "--yes"])).error).toMatchObject({
      code: "refused",
      message: expect.stringContaining("no store"),
    });

    const byHand = vm.spawn(argv(id));
    await eventually(async () => expect(await list(name)).toMatchObject([{ id, state: "external" }]));
    expect(await laptop.json(["resume", id, "--detach"])).toMatchObject({ error: { code: "held" } });
    byHand.stdin.end();
    await byHand.exited;
  });

  describe("opencode2, from its schema", () => {
    const id = "ses_second";

    beforeAll(async () => {
      await vm.must(["mkdir", "-p", ".local/share/opencode"]);
      await vm.must(
        ["python3", "-c", `import sqlite3, sys; sqlite3.connect("${DATABASE}").executescript(sys.stdin.read())`],
        {
          input: `${SCHEMA_V2}
          INSERT INTO session_v2 (id, directory, time_created, time_updated) VALUES ('${id}', '${directory}', 1, 2);
          INSERT INTO session_message VALUES ('m1', '${id}', 'user', 1, 1, 1, '{"text": "Tune the carburettor"}');`,
        },
      );
    });

    test("is listed, searched, and resumed privately on its own database", async () => {
      expect(await list("opencode2")).toMatchObject([{ id, directory, title: "Tune the carburettor" }]);
      expect((await laptop.json(["search", "carburettor"])).threads).toMatchObject([{ id }]);
      await mooring("resume", id, "--detach");
      const launch = `opencode2 --standalone --session ${id} in ${directory} with ${vm.path(DATABASE)}`;
      await eventually(async () => expect(await launches(id)).toEqual([launch]));
      await mooring("stop", id);
    });

    test("is deleted and restored with its messages", async () => {
      await mooring("rm", id, "--yes");
      expect(await list("opencode2")).toEqual([]);
      await mooring("trash", "restore", id);
      expect(await mooring("show", id)).toContain("Tune the carburettor");
    });
  });
});
