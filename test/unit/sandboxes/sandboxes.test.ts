import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sandboxRecord } from "../../../src/protocol/sandbox-record.js";
import { imageBuild } from "../../../src/sandboxes/images.js";
import { chooseImage, chooseSpec, parseCpus, parseMemory } from "../../../src/sandboxes/spec.js";
import { chooseVariables } from "../../../src/sandboxes/variables.js";
import { readFrames } from "../../../src/workspaces/frames.js";

describe("a sandbox's wanted spec", () => {
  const record = sandboxRecord.parse({ spec: { harnesses: ["claude"], cpus: 2, network: "none" }, pinned: ["cpus"] });

  test("another client's defaults change nothing", () => {
    expect(chooseSpec(record, {}, {}, "claude")).toEqual({ spec: record.spec, pinned: ["cpus"], insists: false });
  });

  test("a setting changes what no flag has set, without insisting", () => {
    const { spec, insists } = chooseSpec(record, { cpus: 8, memoryBytes: 1 << 30 }, {});
    expect({ ...spec, insists }).toMatchObject({ cpus: 2, memoryBytes: 1 << 30, insists: false });
  });

  test("the harness that is launched joins the image, and a version can be pinned", () => {
    const { spec, insists } = chooseSpec(record, { harnesses: ["claude@2.0.1"] }, {}, "codex");
    expect(insists).toBe(true);
    expect(chooseImage(spec)).toMatchObject({ packages: ["@anthropic-ai/claude-code@2.0.1", "@openai/codex"] });
    expect(() => chooseImage(chooseSpec(record, {}, {}, "railway").spec)).toThrow("no package that installs railway");
  });

  test.each(["", "4", "1k", "8m", "-1g", "1e9g"])("%j is no memory limit", (text) => {
    expect(() => parseMemory(text)).toThrow("memory limit");
  });

  test("limits are read with their units, and 0 lifts one", () => {
    expect([parseMemory("1.5GiB"), parseMemory("0"), parseCpus(".5")]).toEqual([3 << 29, 0, 0.5]);
    expect(() => parseCpus("-1")).toThrow("number of CPUs");
  });
});

test("an image's tag follows its content, and not the order of its packages", () => {
  const tags = [
    imageBuild("a", ["x", "y"]),
    imageBuild("a", ["y", "x"]),
    imageBuild("b", ["x", "y"]),
    imageBuild("a", ["x"]),
  ];
  expect(tags.map(({ tag }) => tags.findIndex((other) => other.tag === tag))).toEqual([0, 0, 2, 3]);
});

test("a host gets a variable unasked only if it has had the same value", () => {
  const { digests } = chooseVariables(["KEY", "UNSET"], {}, "salt", { KEY: "one" });
  const earlier = { ...digests, CLOUD_SECRET: "any", constructor: "any" };
  expect(chooseVariables([], earlier, "salt", { KEY: "one", CLOUD_SECRET: "mine" })).toMatchObject({
    values: { KEY: "one" },
    missing: ["CLOUD_SECRET", "constructor"],
  });
  expect(chooseVariables([], digests, "salt", { KEY: "two" }).values).toEqual({});
  expect(chooseVariables(["KEY"], digests, "salt", { KEY: "two" }).values).toEqual({ KEY: "two" });
});

test("framed output comes apart the same way however it was cut", async () => {
  const frames = fc.array(fc.tuple(fc.constantFrom(1, 2), fc.string()));
  const property = fc.asyncProperty(frames, fc.integer({ min: 1, max: 20 }), async (sent, size) => {
    const wire = Buffer.concat(
      sent.flatMap(([kind, text]) => [Buffer.of(kind, 0, 0, 0, 0, 0, 0, text.length), Buffer.from(text)]),
    );
    const chunks = Array.from({ length: Math.ceil(wire.length / size) }, (_, n) =>
      wire.subarray(n * size, (n + 1) * size),
    );
    const got = { stdout: "", stderr: "" };
    for await (const { source, bytes } of readFrames(Readable.from(chunks))) got[source] += bytes;
    const joined = (wanted: number) => sent.map(([kind, text]) => (kind === wanted ? text : "")).join("");
    expect(got).toEqual({ stdout: joined(1), stderr: joined(2) });
  });
  await fc.assert(property, { seed: 1 });
});
