import { beforeAll, expect, test } from "vitest";
import type { Listing } from "../../../src/core/thread.js";
import { describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { TABLE } from "./table.js";

const OPENCODE = ".local/share/opencode/opencode.db";
const RENAME_COLUMN =
  "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('ALTER TABLE session RENAME directory TO place')";

/** How a later release might change what each real harness has just written. */
const CHANGES = [
  { name: "opencode", store: OPENCODE, change: `python3 -c "${RENAME_COLUMN}" ${OPENCODE}`, code: "not_found" },
  {
    name: "grok",
    store: ".grok/sessions",
    change: `sed -i -E 's/("chat_format_version": ?)1/\\19/' .grok/sessions/*/*/summary.json`,
    code: "store_unreadable",
  },
  {
    name: "pi",
    store: ".pi/agent/sessions",
    change: `sed -i '1s/"version":3/"version":9/' .pi/agent/sessions/*/*.jsonl`,
    code: "store_unreadable",
  },
  {
    name: "gemini",
    store: ".gemini/tmp",
    change: "sed -i 1s/sessionId/threadKey/ .gemini/tmp/*/chats/*.jsonl",
    code: "not_found",
  },
  {
    name: "copilot",
    store: ".copilot/session-state",
    change: `sed -i '1s/"version":1/"version":9/' .copilot/session-state/*/events.jsonl`,
    code: "store_unreadable",
  },
  {
    name: "qwen",
    store: ".qwen/projects",
    change: "sed -i s/sessionId/threadKey/ .qwen/projects/*/chats/*.jsonl",
    code: "store_unreadable",
  },
  {
    name: "omp",
    store: ".omp/agent/sessions",
    change: `sed -i '2s/"version":3/"version":9/' .omp/agent/sessions/*/*.jsonl`,
    code: "store_unreadable",
  },
];

describeLab("a store with an unknown schema", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let sound: string;

  beforeAll(async () => {
    vm = await lab.host("vm1", { harnesses: TABLE.map((row) => row.lab) });
    laptop = await lab.client("laptop");
    await laptop.must(["mooring", "host", "add", "vm1"]);
    sound = await vm.seed("codex", "app", "MARK_sound");
  });

  test.each(CHANGES)("of $name is named in a warning, hides no other, and is never changed", async (row) => {
    const id = await vm.seed(row.name, "app", "MARK_new");
    await vm.must(row.change);
    const fingerprint = () => vm.must(`find ${row.store}* -type f -exec sha256sum {} + | sort`);
    const before = await fingerprint();

    const { threads, warnings } = await laptop.json<Listing>(["ls"]);
    expect(warnings).toContainEqual(expect.stringContaining(vm.path(row.store)));
    expect(threads.map((thread) => thread.id)).toContain(sound);
    expect(await laptop.json(["rm", `vm1:${id}`, "--yes"])).toMatchObject({ error: { code: row.code } });
    expect(await fingerprint()).toBe(before);
  });
});
