import { beforeAll, expect, test } from "vitest";
import type { Listing } from "../../../src/core/thread.js";
import { ask, describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { TABLE } from "./table.js";

const DATABASE = `import sqlite3; database = sqlite3.connect(".local/share/opencode/opencode.db", isolation_level=None)`;
const SECRET = "dummy-refresh-token";
const files = (folder: string) => ["sh", "-c", `find ${folder} -type f -exec sha256sum {} + | sort`];

const ROWS = [
  {
    name: "opencode",
    spawn: ask.call("task", { description: "sub", prompt: "MARK_child", subagent_type: "general" }),
    contents: ["python3", "-c", `${DATABASE}; print(*sorted(database.iterdump()), sep="\\n")`],
  },
  { name: "grok", spawn: ask.spawn("MARK_child"), contents: files(".grok/sessions") },
  { name: "gemini", spawn: ask.spawn("MARK_child"), contents: files(".gemini/tmp") },
];

describeLab("a thread with a subagent thread", (lab) => {
  let vm: Host;
  let laptop: Machine;

  beforeAll(async () => {
    vm = await lab.host("vm1", { harnesses: TABLE.map((row) => row.lab) });
    laptop = await lab.client("laptop");
    await laptop.must(["mooring", "host", "add", "vm1"]);
    await vm.must([
      "opencode",
      "db",
      `INSERT INTO credential VALUES ('c', NULL, 'l', '${SECRET}', NULL, NULL, 1, 1, 1)`,
    ]);
  });

  test.each(ROWS)("of $name goes to the trash whole, with no credential, and comes back the same", async (row) => {
    const list = async (...flags: string[]) =>
      (await laptop.json<Listing>(["ls", "--harness", row.name, ...flags])).threads;
    const id = await vm.seed(row.name, row.name, `MARK_parent ${row.spawn}`);
    expect(await list()).toMatchObject([{ id }]);
    expect((await list("--all")).filter((thread) => thread.id !== id)).toMatchObject([
      { kind: "subagent", parent: id },
    ]);
    const before = await vm.must(row.contents);

    await laptop.must(["mooring", "rm", id, "--yes"]);
    expect(await list("--all")).toEqual([]);
    expect(await vm.must(row.contents)).not.toContain(id);
    expect(await vm.run(["grep", "-rl", SECRET, ".local/state/mooring"])).toMatchObject({ status: 1 });

    await laptop.must(["mooring", "trash", "restore", id]);
    expect(await vm.must(row.contents)).toBe(before);
  });
});
