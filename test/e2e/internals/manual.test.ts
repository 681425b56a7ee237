import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, type Machine } from "../../support/lab/index.js";
import type { Terminal } from "../../support/lab/terminal.js";
import { listed } from "../../support/runs.js";

/**
 * Leaves out what differs from one session to the next: ids, times, sizes, pids, the widths of columns, the traces
 * that Claude may have left in its shared files, and whether the terminal has answered a query, which counts as a key.
 */
function generalise(text: string): string {
  return text
    .replace(/^ +stays .*\n/gm, "")
    .replace(/\b[0-9a-f]{8}[0-9a-f@-]*/g, "ID")
    .replace(/just now|\d+ \w+ ago/g, "AGO")
    .replace("last key AGO", "no key yet")
    .replace(/\d[\d:.]*( \w?B)?/g, "N")
    .replace(/ +/g, " ");
}

/** The examples of a page, each cut at its commands, so that a part is all that one command printed. */
function outputsOf(page: string): string[] {
  const text = readFileSync(new URL(`../../../docs/${page}`, import.meta.url), "utf8");
  const examples = [...text.matchAll(/^```(\w*)\n(.*?)^```/gms)].filter(([, language]) => !language);
  const parts = examples.flatMap(([, , body = ""]) => body.split(/^\w*\$ .*\n/m));
  return parts.map((part) => generalise(part.replace("…\n", "").trim())).filter(Boolean);
}

describeLab("the output in the manual, with the real harnesses", (lab) => {
  let laptop: Machine;
  let desktop: Machine;
  let vm: Host;
  const printed: string[] = [];

  beforeAll(async () => {
    [laptop, desktop, vm] = await Promise.all([lab.client("laptop"), lab.client("desktop"), lab.host("vm1")]);
  });

  const open = (client: Machine, ...args: string[]) => client.terminal(["mooring", ...args], { cols: 160 });

  async function ends(terminal: Terminal, status = 0): Promise<void> {
    expect(await terminal.exit(), terminal.history()).toBe(status);
    printed.push(terminal.history());
  }

  function expectPrinted(page: string): void {
    const outputs = outputsOf(page);
    expect(outputs).not.toEqual([]);
    const session = generalise(printed.splice(0).join("\n"));
    for (const output of outputs) expect.soft(session).toContain(output);
  }

  test("getting started", async () => {
    await vm.seed("claude", "site", "Shorten the landing page");
    await vm.seed("codex", "api", "Explain the retry logic");
    const id = await vm.seed("claude", "app", "Fix the flaky upload test");
    await ends(open(laptop, "host", "add", "vm1"));
    await ends(open(laptop, "ls"));

    const first = open(laptop, "resume", id);
    await first.waitFor("SEEN[");
    first.type("\x1c");
    await ends(first);
    await eventually(async () => (await listed(laptop, id)).activity === "idle");
    await ends(open(laptop, "ls", "--live"));
    await ends(open(laptop, "new", "claude", "vm1:app", "--prompt", "Update the changelog", "--detach"));

    const left = open(laptop, "resume", id);
    await Promise.all([left.waitFor("SEEN["), desktop.must("mooring host add vm1")]);
    await ends(open(desktop, "resume", id), 3);
    const taker = open(desktop, "takeover", id);
    await ends(left, 3);
    await taker.waitFor("SEEN[");

    await ends(open(laptop, "stop", id));
    const removal = open(laptop, "rm", id);
    await removal.waitFor("[y/N]");
    removal.type("y\r");
    await ends(removal);
    await ends(open(laptop, "trash", "restore", id));
    expectPrinted("getting-started.md");
  });

  test("troubleshooting", async () => {
    const [id, locked] = await Promise.all([
      vm.seed("claude", "shop", "Shorten the landing page"),
      lab.host("vm2", { harnesses: [] }),
    ]);
    await vm.terminal(["claude", "--resume", id], { cwd: "shop" }).waitFor("SEEN[");
    await ends(open(laptop, "resume", `vm1:${id}`), 3);
    await locked.write(".ssh/authorized_keys", "");
    await ends(open(laptop, "ls", "vm1", "vm2"), 6);
    expectPrinted("troubleshooting.md");
  });
});
