import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { KeyDecoder } from "../../../src/terminal/session/keys.js";

const SEEDED = { seed: 4, numRuns: 400 };
const DETACH_KEYS = [
  "\x1c",
  "\x1b[92;5u",
  "\x1b[92;133u",
  "\x1b[92;69:1u",
  "\x1b[92:124;5u",
  "\x1b[1105::92;5u",
  "\x1b[27;5;92~",
];
const NEAR_MISSES = [
  "\\",
  "\x1b[92u",
  "\x1b[92;3u",
  "\x1b[92;7u",
  "\x1b[92;5:3u",
  "\x1b[192;5u",
  "\x1b[27;2;92~",
  "\x1b[92;5R",
];

/** Input that stresses the decoder and holds no detach key or paste. */
const harmless = fc
  .array(
    fc.oneof(
      fc.constantFrom("\x1b", "\x1b[", "\x1b[9", "\x1b]", "\x1b[A", "\x03", "q", ...NEAR_MISSES),
      fc
        .uint8Array({ maxLength: 8 })
        .map((bytes) => Buffer.from(bytes.filter((byte) => byte !== 0x1c)).toString("latin1")),
    ),
  )
  .map((parts) => parts.join(""));
/** Where the reads end, and whether the next one is late. */
const reads = fc.array(fc.tuple(fc.integer({ min: 1, max: 9 }), fc.boolean()));

function decode(input: string, splits: [number, boolean][] = [], viewer = false) {
  const decoder = new KeyDecoder(viewer);
  let forwarded = "";
  let rest = Buffer.from(input, "latin1");
  for (const [length, late] of [...splits, [rest.length, true] as const]) {
    const { forward, detach } = decoder.feed(rest.subarray(0, length));
    forwarded += forward.toString("latin1");
    if (detach) return { forwarded, detach };
    if (late) forwarded += decoder.release().toString("latin1");
    rest = rest.subarray(length);
  }
  return { forwarded, detach: false };
}

const prompt = (splits: [number, boolean][]): [number, boolean][] => splits.map(([length]) => [length, false]);

describe("the key decoder", () => {
  test("passes on other input unchanged, however it is split or delayed", () => {
    const property = fc.property(harmless, reads, (input, splits) => {
      expect(decode(input, splits)).toEqual({ forwarded: input, detach: false });
    });
    fc.assert(property, SEEDED);
  });

  test("detaches on Ctrl-\\ in every encoding, forwarding only what came before it", () => {
    const property = fc.property(
      harmless,
      fc.constantFrom(...DETACH_KEYS),
      harmless,
      reads,
      (before, key, after, splits) => {
        expect(decode(before + key + after, prompt(splits))).toEqual({ forwarded: before, detach: true });
        expect(decode(before + key + after, splits).detach).toBe(true);
      },
    );
    fc.assert(property, SEEDED);
  });

  test("takes a detach key inside a bracketed paste for text, and obeys the one after it", () => {
    const property = fc.property(
      harmless,
      fc.constantFrom(...DETACH_KEYS),
      reads,
      fc.boolean(),
      (text, key, splits, viewer) => {
        const paste = `\x1b[200~${text}${key}${text}\x1b[201~`;
        expect(decode(paste, splits, viewer)).toEqual({ forwarded: paste, detach: false });
        expect(decode(paste + key, splits, viewer).detach).toBe(true);
      },
    );
    fc.assert(property, SEEDED);
  });

  test("holds back only an unfinished sequence, and a lone Esc only for a moment", () => {
    const decoder = new KeyDecoder(false);
    expect(decoder.feed(Buffer.from("a\x1b[A")).forward.toString()).toBe("a\x1b[A");
    expect(decoder.patienceMs).toBeNull();
    expect(decoder.feed(Buffer.from("\x1b")).forward).toHaveLength(0);
    expect(decoder.patienceMs).toBeLessThan(50);
    expect(decoder.release().toString()).toBe("\x1b");
    expect(decoder.patienceMs).toBeNull();
  });

  test.each(["q", "\x03"])("lets only a viewer leave with %j", (key) => {
    expect(decode(key, [], true).detach).toBe(true);
    expect(decode(key, [], false).detach).toBe(false);
  });
});
