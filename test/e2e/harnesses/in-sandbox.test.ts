import { beforeAll, expect, test, vi } from "vitest";
import type { Listing } from "../../../src/core/thread.js";
import { LAB_IMAGE, LabEngine } from "../../support/lab/engine.js";
import { describeLab, eventually, type Host, type Machine } from "../../support/lab/index.js";
import { CACHE } from "../../support/lab/paths.js";
import { replySaved, SLOW, THOROUGH } from "./table.js";

/** The lab's image has Claude Code and Codex, which the tests of sandboxes run. */
const ROWS = THOROUGH.filter(({ name }) => name !== "claude" && name !== "codex");

vi.setConfig({ testTimeout: 3 * SLOW.timeoutMs });

describeLab("the other real harnesses in a sandbox", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let engine: LabEngine;

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([
      lab.host("vm1", { harnesses: ROWS.map((row) => row.lab) }),
      lab.client("laptop"),
    ]);
    engine = await LabEngine.start(vm);
    // Copying the programs into an image would take longer than the tests, so they are lent through its home.
    const folders = (await Promise.all(ROWS.map((row) => row.lab.path()))).flat();
    const image = await engine.build("lab-others", [
      `FROM ${LAB_IMAGE}`,
      `RUN ln -s /home/agent/lent ${CACHE}`,
      `ENV PATH=${folders.join(":")}:$PATH`,
    ]);
    await laptop.must(["mooring", "host", "add", "vm1"]);
    await laptop.must(["mooring", "sandbox", "create", "vm1:box", "--image", image]);
    await laptop.must(["mooring", "sandbox", "stop", "vm1:box"]);
    await vm.must(`mount --mkdir --bind ${CACHE} ${engine.folder("box", "home/lent")}`, { asRoot: true });
  });

  test.each(ROWS)("$name is started, listed, deleted, restored and resumed with its history", async (row) => {
    const env = await engine.configure("box", row.lab);
    const mooring = (...args: string[]) => laptop.must(["mooring", ...args], { env });
    const list = async () => (await laptop.json<Listing>(["ls", "--harness", row.name])).threads;
    const [first, second] = [`MARK_${row.name}0`, `MARK_${row.name}1`];
    const variables = Object.keys(env).flatMap((name) => ["--env", name]);

    await mooring("new", row.name, "--host", "vm1", "--sandbox", "box", ...variables, "--prompt", first, "--detach");
    await eventually(() => vm.mock.requests().some(({ marks }) => marks.includes(first)), SLOW);
    const id = await eventually(async () => (await list())[0]?.id ?? null);
    await replySaved(laptop, id, `SEEN[${first}]`);
    // OpenCode's thread is in its store before the keeper has learnt that it is the run's.
    await eventually(async () =>
      expect(await list()).toMatchObject([{ id, sandbox: "box", directory: "/work", state: "running" }]),
    );

    await mooring("rm", id, "--stop", "--yes");
    expect(await list()).toEqual([]);
    await mooring("trash", "restore", id);
    expect(await mooring("send", id, second, "--wait")).toContain(`SEEN[${first},${second}]`);
  });
});
