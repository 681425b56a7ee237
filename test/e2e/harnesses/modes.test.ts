import { beforeAll, expect, test } from "vitest";
import { findHarness } from "../../../src/harnesses/index.js";
import { ask, describeLab, type Host } from "../../support/lab/index.js";
import { THOROUGH } from "./table.js";

describeLab("the modes of the real harnesses", (lab) => {
  let vm: Host;
  beforeAll(async () => {
    vm = await lab.host("vm1", { harnesses: THOROUGH.map((row) => row.lab) });
  });

  test.each(THOROUGH)("$name writes only when unattended, which search --tools finds", async ({ name }) => {
    const { headless, unattended, restricted } = findHarness(name, {});
    const directory = vm.path(name);
    const thread = { id: await vm.seed(name, directory, "MARK_first"), directory, file: null };
    const tryToWrite = async (mode: string, { args, env }: { args: string[]; env: Record<string, string> }) => {
      const prompt = `- MARK_${mode} ${ask.write(`${directory}/${mode}`, "x")} ${ask.run(`touch ${mode}-by-shell`)}`;
      const invocation = headless?.(thread, prompt, args) ?? { argv: [], env: {} };
      const reply = await vm.must(invocation.argv, { cwd: directory, env: { ...invocation.env, ...env } });
      expect(reply).toMatch(new RegExp(`SEEN\\[MARK_first,.*MARK_${mode}`));
    };

    await tryToWrite("unattended", { args: unattended ?? [], env: {} });
    if (restricted) await tryToWrite("restricted", restricted);

    expect((await vm.must(["ls", directory])).split("\n")).toEqual(["unattended", "unattended-by-shell"]);

    // The prompts hold the command and the path only in hex.
    for (const word of ["unattended-by-shell", `${directory}/unattended`]) {
      const search = ["search", word, "--harness", name];
      expect(await vm.json(search)).toMatchObject({ threads: [] });
      expect((await vm.json([...search, "--tools"])).threads).toMatchObject([
        { id: thread.id, matches: [{ kind: "tool", text: expect.stringContaining(word) }] },
      ]);
    }
    expect((await vm.json(["usage", "--harness", name])).total.output).toBeGreaterThan(0);
  });
});
