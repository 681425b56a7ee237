import fc from "fast-check";
import { test } from "vitest";
import { expectSameScreens } from "../../support/keeper-screen.js";
import { describeLab } from "../../support/lab/index.js";

const TEXT = [
  "word ",
  "a line that is longer than the screen",
  "──",
  "日本語",
  "🙂",
  "e\u0301",
  "\r\n",
  "\n",
  "\r",
  "\t",
  "\b",
];
const ESCAPES = ["M", "D", "E", "7", "8", "]0;title\x07", "]8;;link\x1b\\", "(0lqk\x1b(B"];
const STYLES = ["", "2", "7", "22", "27", "38;5;2", "38;2;7;2;7;2", "48:2::2:7:2", "4:3"];
const count = fc.integer({ min: 0, max: 12 });

const piece = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...TEXT) },
  fc.constantFrom(...ESCAPES).map((name) => `\x1b${name}`),
  fc.constantFrom(...STYLES).map((style) => `\x1b[${style}m`),
  fc.constantFrom("?1049l\x1b[?1049h\x1b[r", "J", "1J", "2J", "K", "1K", "2K").map((body) => `\x1b[${body}`),
  fc.tuple(count, fc.constantFrom(..."ABCDEFGdX@PLMST")).map(([number, final]) => `\x1b[${number}${final}`),
  fc.tuple(count, count, fc.constantFrom(..."HHr")).map(([first, second, final]) => `\x1b[${first};${second}${final}`),
);

// Real harnesses' output is compared in typing.test.ts, where they are running anyway.
describeLab("the keeper's screen", (lab) => {
  test("is that of xterm.js, for any mix of text, movement, editing and scrolling", async () => {
    const host = await lab.host("vm1", { harnesses: [], python: "3.8" });
    const samples = fc.sample(fc.array(piece, { minLength: 25, maxLength: 40 }), { seed: 12, numRuns: 40 });
    const recordings = samples.map((pieces) => ({ rows: 8, cols: 20, chunks: pieces.map((one) => Buffer.from(one)) }));
    await expectSameScreens(host, recordings);
  });
});
