import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { z } from "zod";
import { helperPackage } from "../../../src/hosts/helper-package.js";
import { packSources, readSources } from "../../../src/hosts/helper-sources.js";
import { FramedLink } from "../../../src/hosts/wire/framed-link.js";
import { START_SCRIPT } from "../../../src/hosts/wire/greeting.js";
import { readJsonLines } from "../../../src/hosts/wire/json-lines.js";
import { describeLab, eventually, type Host, type RunOptions } from "../../support/lab/index.js";
import { CHECKOUT } from "../../support/lab/paths.js";

const HELPER_CAP_BYTES = 350_000_000;
const About = z.object({ pid: z.number(), file: z.string(), python: z.string(), encoding: z.string() });

describeLab("the link to a helper on Python 3.8, with its memory capped", (lab) => {
  const helper = helperPackage();
  const links: FramedLink[] = [];
  let host: Host;
  let traced: string[] = [];

  /** The client's end runs here, and talks over plain pipes to a helper in the lab. */
  async function open(options?: RunOptions): Promise<FramedLink> {
    const { stdin, stdout, exited } = host.spawn(
      ["prlimit", `--data=${HELPER_CAP_BYTES}`, "sh", "-c", START_SCRIPT],
      options,
    );
    const ended = exited.then(({ stderr }) => ({ errors: stderr }));
    const close = () => void stdin.end();
    const channel = { input: stdin, output: stdout, ended, close, abort: close };
    const link = new FramedLink("vm", channel, { trace: (line) => traced.push(line) });
    links.push(link);
    await link.started;
    return link;
  }
  const uploads = () => traced.filter((line) => line.includes("uploading")).length;
  const hasExited = (pid: number) => eventually(async () => !(await host.exists(`/proc/${pid}`)));

  beforeAll(async () => {
    const probe = readFileSync(new URL("probe.py", import.meta.url), "utf8");
    const sources = readSources(join(CHECKOUT, "helpers/mooring_helper"));
    Object.assign(helper, packSources({ ...sources, "ops/probe.py": probe }));
    host = await lab.host("vm", { harnesses: [], python: "3.8" });
  });

  afterEach(() => {
    vi.useRealTimers();
    for (const link of links.splice(0)) link.close();
    traced = [];
  });

  test("racing clients install one private copy, which later ones reuse", async () => {
    const racers = await Promise.all([1, 2, 3, 4].map(async () => (await open()).call("probe.about", {}, About)));
    const state = host.path(".local/state/mooring");
    for (const { file } of racers) expect(file).toBe(`${state}/helpers/${helper.hash}/mooring_helper/ops/probe.py`);
    expect(await host.must(`stat -c %a ${state}; ls -A ${state}/helpers`)).toBe(`700\n${helper.hash}`);
    traced = [];
    const about = await (await open({ env: { LC_ALL: "POSIX" } })).call("probe.about", {}, About);
    expect(about).toMatchObject({ python: expect.stringMatching(/^3\.8\./), encoding: "utf-8" });
    expect(uploads()).toBe(0);
    expect(await host.exists(about.file.replace("probe.py", "__pycache__"))).toBe(true);
  });

  test("a copy that was cut short is mended", async () => {
    const { file } = await (await open()).call("probe.about", {}, About);
    await host.write(file, "");
    traced = [];
    expect((await (await open()).call("probe.about", {}, About)).file).toBe(file);
    expect(uploads()).toBe(1);
  });

  test("with a full or read-only home it runs from a temporary folder, and removes that", async () => {
    await (await host.smallDisk("full")).fill();
    await host.must("mkdir -m 500 locked");
    for (const home of ["full", "locked"]) {
      const link = await open({ env: { HOME: host.path(home) } });
      const { file, pid } = await link.call("probe.about", {}, About);
      expect(file).toMatch(/^\/tmp\/\.mooring-/);
      link.close();
      await hasExited(pid);
      expect(await host.must(`find /tmp ${home} -name '.mooring-*'`)).toBe("");
    }
  });

  test("each kind of failure has its code, and a traceback goes only to the trace", async () => {
    const link = await open();
    const failure = (method: string, params = {}) => link.call(method, params, z.null()).catch((error) => error);
    expect(await failure("probe.fail", { how: "refusal" })).toMatchObject({
      code: "held",
      message: "It is held.",
      hint: "Try again.",
    });
    expect(await failure("probe.fail", { how: "disk" })).toMatchObject({ code: "disk_full" });
    expect(await failure("probe.fail", { how: "sqlite" })).toMatchObject({ code: "disk_full" });
    expect(await failure("probe.fail", { how: "bug" })).toMatchObject({
      code: "failed",
      message: "The helper on vm failed: KeyError: 'a bug'",
    });
    expect(traced.join()).toContain("Traceback");
    for (const method of ["probe.serve", "nothing.here", "probe", ".."]) {
      expect(await failure(method)).toMatchObject({ code: "unsupported" });
    }
    expect((await failure("probe.about")).message).toContain("malformed");
    expect(await failure("probe.big", { bytes: 65 << 20 })).toMatchObject({ code: "too_large" });
    expect(await link.call("probe.big", { bytes: 5 << 20 }, z.string())).toHaveLength(5 << 20);
  });

  test("neither a print nor a child process can touch the link", async () => {
    expect(await (await open()).call("probe.noisy", {}, z.number())).toBe(0);
  });

  test("a stream carries many windows of data both ways, and half-closes", async () => {
    const { stream } = await (await open()).open("probe.cat", {}, z.null());
    const sent = randomBytes(8 << 20);
    expect((await buffer(stream.end(sent))).equals(Buffer.concat([sent, Buffer.from("end")]))).toBe(true);
  });

  test("a peer's last words arrive although it left input unread", async () => {
    const { stream } = await (await open()).open("probe.farewell", {}, z.null());
    stream.write(Buffer.alloc(3 << 20));
    await once(stream, "drain");
    expect(await text(stream)).toBe("last words");
  });

  test("an unread stream stops its source and nothing else, and closing it ends the source", async () => {
    const link = await open();
    const progress = () => link.call("probe.progress", {}, z.number());
    const { stream } = await link.open("probe.count", {}, z.null());
    await eventually(async () => (await progress()) > 1000);
    expect(await text((await link.open("probe.cat", {}, z.null())).stream.end("the "))).toBe("the end");
    expect(await progress()).toBeLessThan(2000);
    stream.destroy();
    await eventually(async () => (await progress()) === -1);
  });

  test("an exception in a stream's source comes after its data, as an error", async () => {
    const { stream } = await (await open()).open("probe.count", { then_fail: 3000 }, z.null());
    let seen = 0;
    const read = async () => {
      for await (const line of readJsonLines(stream, z.string())) expect(Number(line)).toBe(seen++);
    };
    await expect(read()).rejects.toMatchObject({ code: "store_unreadable" });
    expect(seen).toBe(3000);
  });

  test("a request in progress outlives a timeout, the link and SIGHUP", async () => {
    await host.must("mkfifo gate");
    const link = await open();
    const { pid } = await link.call("probe.about", {}, About);
    const { stream } = await link.open("probe.count", {}, z.null());
    await expect(link.call("probe.finish_later", {}, z.null(), { timeoutMs: 1 })).rejects.toThrow("in time");
    link.close();
    await expect(buffer(stream)).rejects.toMatchObject({ code: "unreachable" });
    await host.kill(pid, "SIGHUP");
    await host.write("gate", "whole");
    await hasExited(pid);
    expect(await host.read("finished")).toBe("whole");
  });

  test("a killed helper fails its streams instead of ending them", async () => {
    const link = await open();
    const { stream } = await link.open("probe.cat", {}, z.null());
    await host.kill((await link.call("probe.about", {}, About)).pid);
    await expect(buffer(stream)).rejects.toThrow("The link to vm was lost.");
    await expect(link.call("probe.about", {}, About)).rejects.toMatchObject({ code: "unreachable" });
  });

  test("silence ends the link after 14 s of the client's own time, and not for a jump of the clock", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
    const link = await open();
    await link.call("probe.about", {}, About);
    vi.setSystemTime(Date.now() + 3_600_000);
    vi.advanceTimersByTime(12_000);
    await link.call("probe.about", {}, About);
    vi.advanceTimersByTime(14_000);
    await expect(link.call("probe.about", {}, About)).rejects.toThrow("vm stopped answering.");
  });
});
