import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDurationMs } from "../../../src/core/duration.js";
import { parseThreadName } from "../../../src/core/names.js";
import { parseSettings } from "../../../src/core/settings.js";
import { oneLine } from "../../../src/core/text.js";
import { encodeBytes, encodeMessage, KeeperDecoder } from "../../../src/hosts/keeper/frames.js";

const SEEDED = { seed: 20261225, numRuns: 300 };
const settings = (text: string) => parseSettings(Buffer.from(text), "config.toml");

test("a duration needs a unit", () => {
  expect(["250ms", "1.5s", "30m", "7d"].map(parseDurationMs)).toEqual([250, 1500, 1_800_000, 604_800_000]);
  for (const text of ["30", "-1s", "1 day", ""]) expect(() => parseDurationMs(text)).toThrow("not a duration");
});

test.each([
  ["9c3b", { host: null, id: "9c3b", storeKey: null }],
  ["dev@vm1:9c3b", { host: "dev@vm1", id: "9c3b", storeKey: null }],
  ["fe80::1:my.id_1@0123456789", { host: "fe80::1", id: "my.id_1", storeKey: "0123456789" }],
])("%s names a thread", (text, name) => {
  expect(parseThreadName(text)).toEqual(name);
});

test("no text keeps a control character once it is made one line", () => {
  const hostile = fc.array(
    fc.oneof(fc.constantFrom("\x1b", "[", "]", "\x07", "\x9b", "\n", "m"), fc.string({ unit: "binary" })),
  );
  fc.assert(
    fc.property(hostile, (parts) => !/[\p{Cc}\u202e]/u.test(oneLine(parts.join("")))),
    SEEDED,
  );
});

test("settings saved with a BOM and CRLF are read", () => {
  expect(settings('\ufeff[hosts.vm1]\r\nharness = "codex"\r\n').hosts).toEqual({ vm1: { harness: "codex" } });
});

test.each([
  ["[hosts.vm1]\nharness = claude\n", "line 2"],
  ['[hosts.vm1]\nharnes = "claude"\n', "hosts.vm1.harnes: no such setting"],
  ['[harnesses.claude]\nargs = "--model opus"\n', "harnesses.claude.args"],
  ['[sandbox]\nidle = "30"\n', "sandbox.idle"],
  ['[harnesses.mine]\nprogram = "mine"\n', "program and open go together"],
])("a mistake in the settings names its line or key: %j", (text, message) => {
  expect(() => settings(text)).toThrow(message);
});

test("a keeper's frames are read alike however they are split", () => {
  const property = fc.property(fc.array(fc.uint8Array()), fc.array(fc.nat(40), { minLength: 1 }), (payloads, cuts) => {
    const wire = Buffer.concat([...payloads.map(encodeBytes), encodeMessage({ event: "lapsed" })]);
    const decoder = new KeeperDecoder();
    const frames = [];
    for (let at = 0, turn = 0; at < wire.length; turn++) {
      const size = 1 + (cuts[turn % cuts.length] ?? 0);
      frames.push(...decoder.push(wire.subarray(at, at + size)));
      at += size;
    }
    const sent = payloads.map((bytes) => ({ kind: "bytes", bytes: Buffer.from(bytes) }));
    expect(frames).toEqual([...sent, { kind: "message", value: { event: "lapsed" } }]);
  });
  fc.assert(property, SEEDED);
});

test("any bytes from a keeper give frames or a clear error", () => {
  const property = fc.property(fc.nat(3), fc.uint8Array(), (kind, payload) => {
    try {
      expect(new KeeperDecoder().push(encodeBytes(payload).fill(kind, 0, 1)).length).toBeLessThanOrEqual(1);
    } catch (error) {
      expect(error).toMatchObject({ name: "MooringError", code: "failed" });
    }
  });
  fc.assert(property, SEEDED);
});
