import { beforeAll, expect, test, vi } from "vitest";
import type { Listing } from "../../../src/core/thread.js";
import { ask, describeLab, eventually, GUEST_CHECKOUT, type Host, type Machine } from "../../support/lab/index.js";
import { Resident } from "../../support/resident/index.js";
import { FEATURES, type Features, replyWith, Session } from "./features.js";
import { SLOW, THOROUGH } from "./table.js";

interface File {
  path: string;
  digest: string;
  showsThread: boolean;
  rowsShowThread: boolean;
}

const GUEST = `${GUEST_CHECKOUT}/test/support/lab/guest`;

async function inventory(host: Host, ids: string[]): Promise<File[]> {
  return JSON.parse(await host.must(["python3", `${GUEST}/inventory.py`, "MARK_", ...ids]));
}

/** Edits, a long output, a subagent, an image, a long paste, compaction and plan mode, in one thread. */
async function useEverything(name: string, host: Host, client: Machine, resident: Resident, features: Features) {
  const directory = await host.prepare("app");
  const image = `${directory}/noise.png`;
  await host.must(["python3", `${GUEST}/noise.py`, image]);
  for (const [path, more] of Object.entries(features.settings?.files ?? {})) {
    await host.write(path, JSON.stringify({ ...JSON.parse(await host.read(path)), ...more }));
  }
  // Some harnesses keep a summary only if it is shorter than what it replaces.
  host.mock.inputTokens = 20_000;
  const edits = ["MARK_old", "MARK_new"].map((text) => ask.write(`${directory}/notes`, text));
  const look = features.image ? "" : ask.call("read", { path: image });
  const longOutput = ask.run("seq -f MARK%g 20000; echo MARK_out");
  const prompt = ["MARK_work", ...edits, longOutput, look, features.subagent].join(" ");
  const launch = ["--host", host.name, "--dir", directory, "--unattended", "--detach"];
  await client.must(["mooring", "new", name, ...launch, "--prompt", prompt]);
  const ref = await eventually(async () => {
    const threads = await resident.threads(host.name);
    return threads.find(({ id, kind, state }) => id && kind !== "subagent" && state === "running")?.ref ?? null;
  }, SLOW);
  const session = new Session(host, client, resident, ref);
  await session.see(replyWith("MARK_work"));
  await session.idle();
  await session.visit(async (terminal) => {
    if (features.image) {
      terminal.paste(image);
      await terminal.waitFor(features.image, SLOW);
    }
    terminal.paste(`MARK_paste${" word word word word\n".repeat(60)}`);
    // Copilot CLI joins two pastes that come together.
    await terminal.waitFor(/word word|\[paste|6\d lines/i, SLOW);
    await terminal.submit(" MARK_look");
    // Gemini takes an Enter that closely follows a paste as part of it.
    const again = name === "gemini" ? setInterval(() => terminal.type("\r"), 1000) : undefined;
    await terminal.waitFor(replyWith("MARK_look"), SLOW).finally(() => clearInterval(again));
  });
  await session.idle();
  await features.compact(session);
  await session.idle();
  await features.plan?.(session);
  await session.idle();
  await client.must(["mooring", "stop", ref]);
}

vi.setConfig({ testTimeout: 3 * SLOW.timeoutMs });

describeLab("a thread that has used all that its harness has", (lab) => {
  let laptop: Machine;
  let resident: Resident;
  beforeAll(async () => {
    laptop = await lab.client("laptop");
    resident = new Resident(laptop);
  });

  test.each(THOROUGH)("of $name leaves no file that is neither carried nor named as staying", async (row) => {
    const features = FEATURES[row.name];
    if (!features) throw new Error(`features.ts has no entry for ${row.name}`);
    const options = { harnesses: [row.lab], env: features.settings?.env ?? {} };
    const [vm, far] = await Promise.all([lab.host(row.name, options), lab.host(`${row.name}-far`, options)]);
    await useEverything(row.name, vm, laptop, resident, features);
    const { threads } = await laptop.json<Listing>(["ls", vm.name, "--all"]);
    const ids = threads.map(({ id }) => id);
    const [thread, ...others] = threads.filter(({ kind }) => kind !== "subagent");
    expect(others).toEqual([]);
    const ref = `${vm.name}:${thread?.id}`;
    const before = await inventory(vm, ids);

    const removal = await laptop.json(["rm", ref, "--yes"]);
    expect(removal).toMatchObject({ errors: [] });
    const remains: string[] = removal.threads[0].remains;
    const left = await inventory(vm, ids);
    const sentencesOn = ({ path }: File) =>
      remains.filter((sentence) => sentence.match(/\/home\/[^\s,]*\w/g)?.some((named) => path.startsWith(named)));
    expect
      .soft(left.filter((file) => file.showsThread && sentencesOn(file).length === 0).map(({ path }) => path))
      .toEqual([]);
    const withRows = left.filter((file) => file.rowsShowThread);
    expect.soft(withRows.filter((file) => sentencesOn(file).every((text) => text.includes("free pages")))).toEqual([]);
    const taken = before.filter(
      ({ path }) => !left.some((file) => file.path === path) && !/(-wal|-shm|\.lock)$/.test(path),
    );
    for (const wanted of features.carried) {
      expect.soft(taken.map(({ path }) => path)).toContainEqual(expect.stringMatching(wanted));
    }

    await laptop.must(["mooring", "trash", "restore", ref]);
    const restored = await inventory(vm, ids);
    expect(restored.filter(({ path }) => taken.some((file) => file.path === path))).toEqual(taken);

    await far.prepare("app");
    expect(await laptop.json(["move", ref, far.name])).toMatchObject({ status: "moved", remains });
    const arrived = (await inventory(far, ids)).map(({ path }) => path);
    const copied = left.filter(({ path }) => features.copied?.test(path));
    expect(copied.length > 0).toBe(Boolean(features.copied));
    const travelling = [...taken, ...copied].map(({ path }) => path).filter((path) => !features.local?.test(path));
    expect(travelling.filter((path) => !arrived.includes(path))).toEqual([]);
    await Promise.all([vm.powerOff(), far.powerOff()]);
  });
});
