import type { IBuffer } from "@xterm/headless";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Replay, WindowSize } from "../../../src/core/attachment.js";
import { Emulator } from "../../../src/terminal/screen/emulator.js";
import { Modes } from "../../../src/terminal/screen/modes.js";
import { penOf } from "../../../src/terminal/screen/paint.js";
import { restoreScreen } from "../../../src/terminal/screen/restore.js";
import { shorten } from "../../../src/terminal/screen/shorten.js";
import { screenText } from "../../../src/terminal/screen/text.js";
import { Mirror } from "../../../src/terminal/session/mirror.js";

const SIZE = { rows: 5, cols: 12 };

function replayOf(output: string | Buffer, size: WindowSize = SIZE): Replay {
  return { segments: [{ ...size, bytes: Buffer.from(output) }], partial: false };
}

async function shown(size: WindowSize, ...writes: (string | Buffer)[]): Promise<Emulator> {
  const emulator = new Emulator();
  emulator.resize(size);
  await emulator.write(Buffer.concat(writes.map((data) => Buffer.from(data))));
  return emulator;
}

function linesOf(buffer: IBuffer): string[] {
  return Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row)?.translateToString().trimEnd() ?? "");
}

function stateOf({ terminal }: Emulator) {
  const { active, normal } = terminal.buffer;
  const pens = linesOf(active).map((line, row) =>
    Array.from({ length: terminal.cols }, (_, col) => {
      const cell = active.getLine(row)?.getCell(col);
      return line && cell?.getChars().trim() ? penOf(cell) : "";
    }).join(),
  );
  const cursor = [active.cursorY, active.cursorX];
  return { screen: active.type, lines: linesOf(active), main: linesOf(normal), pens, cursor, modes: terminal.modes };
}

const output = fc
  .array(
    fc.constantFrom(
      ...["word ", "a line that wraps", "full-width..", "日本", "😀", "e\u0301", "\r\n", "\r\n", "\r", "\n"],
      ...["0m", "1m", "2m", "22m", "7m", "31m", "94m", "38;5;200m", "48;2;1;2;3m"].map((pen) => `\x1b[${pen}`),
      ...["H", "3;1H", "A", "2K", "J", "2;4r", "r", "?2004h", "?2004l", "?1004h", "?1h"].map((end) => `\x1b[${end}`),
      // Terminals differ on whether a scroll region outlives a change of screen.
      ...["\x1b[r\x1b[?1049h", "\x1b[r\x1b[?1049l"],
      ...["\x1b[?1002h", "\x1b[?1003h", "\x1b[?1000l", "\x1b=", "\x1b>"],
    ),
    { maxLength: 40, size: "max" },
  )
  .map((parts) => parts.join(""));

describe("restoring a screen", () => {
  test("gives the text, pens, scrollback, cursor and modes of the original, and later output lands alike", async () => {
    const property = fc.asyncProperty(output, async (written) => {
      const restored = await restoreScreen(replayOf(written), SIZE);
      for (const later of ["", "x\r\n\n\n\ny"]) {
        expect(stateOf(await shown(SIZE, restored, later))).toEqual(stateOf(await shown(SIZE, written, later)));
      }
    });
    await fc.assert(property, { seed: 4, numRuns: 150 });
  });

  test("goes on from what a preview has played, and from the start if the replay has moved past that", async () => {
    const lines = (from: number, to: number) =>
      Array.from({ length: to - from }, (_, at) => `\x1b[3${at % 8}m${from + at}\r\n`).join("");
    const previewed = async () => ({
      emulator: await shown(SIZE, lines(0, 200)),
      tail: Buffer.from(lines(0, 200)).subarray(-1100),
    });
    const expectRestored = async (replay: string, whole: string) => {
      const restored = await restoreScreen(replayOf(replay), SIZE, undefined, await previewed());
      expect(stateOf(await shown(SIZE, restored))).toEqual(stateOf(await shown(SIZE, whole)));
    };
    // Only the preview can have given the first 40 lines.
    await expectRestored(lines(40, 200) + lines(200, 210), lines(0, 200) + lines(200, 210));
    await expectRestored(lines(300, 400), lines(300, 400));
  });

  test("sets the modes that the emulator knows nothing of, each screen's kitty keys on that screen", async () => {
    const modes = [
      "\x1b[?1006h",
      "\x1b[?25l",
      "\x1b[?2031h",
      "\x1b[5 q",
      "\x1b[>4;2m",
      "\x1b]0;Tïtle\x07",
      "\x1b]11;#102030\x07",
    ];
    const written = `\x1b[>1u\x1b[>9u\x1b[<u\x1b[?1049h\x1b[>5u${modes.join("")}`;
    const restored = (await restoreScreen(replayOf(written), SIZE)).toString();
    for (const mode of modes) expect(restored).toContain(mode);
    expect(restored.match(/\x1b\[(>\d+u|\?1049h)/g)).toEqual(["\x1b[>1u", "\x1b[?1049h", "\x1b[>5u"]);
  });

  test("repeats no query, clipboard write, notification or bell", async () => {
    const asked = [
      "\x1b[c",
      "\x1b[6n",
      "\x1b[?u",
      "\x1b[>q",
      "\x1b[?2026$p",
      "\x1b]11;?\x07",
      "\x1b]4;1;?\x1b\\",
      "\x1bP+q544e\x1b\\",
    ];
    const written = `a${asked.join("")}\x1b]52;c;c2VjcmV0\x07\x1b]9;done\x07\x07b`;
    expect(await restoreScreen(replayOf(written), SIZE)).toEqual(await restoreScreen(replayOf("ab"), SIZE));
  });

  test.each(["", "\x1b[?1049h"])("sets the modes of the keys before it draws, after %j", async (screen) => {
    const modes = ["\x1b[?2004h", "\x1b[>7u", "\x1b[?1h", "\x1b[>4;2m"];
    const restored = `${await restoreScreen(replayOf(`${screen}ready${modes.join("")}`), SIZE)}`;
    for (const mode of modes) expect(restored.split("ready")[0]).toContain(mode);
  });

  test("rewraps for a window of another size", async () => {
    const size = { rows: 3, cols: 20 };
    const restored = await restoreScreen(replayOf("one\r\na line that wraps\r\nthree\r\n> "), size);
    const state = stateOf(await shown(size, restored));
    expect(state.lines).toEqual(["one", "a line that wraps", "three", ">"]);
    expect(state.cursor).toEqual([2, 2]);
  });

  test("lets live output finish a sequence or a character that the replay stops in", async () => {
    const whole = Buffer.from("a\x1b[1;31m日\x1b]0;title\x1b\\😀");
    for (let cut = 0; cut <= whole.length; cut++) {
      const restored = await restoreScreen(replayOf(whole.subarray(0, cut)), SIZE);
      expect(stateOf(await shown(SIZE, restored, whole.subarray(cut)))).toEqual(stateOf(await shown(SIZE, whole)));
    }
  });

  test.each([30, 3000])(
    "after a reconnect, adds just the lines that were missed to %i of scrollback",
    async (count) => {
      const numbered = (from: number, to: number): string[] =>
        Array.from({ length: to - from }, (_, at) => `${from + at}`);
      const [before, missed] = [`${numbered(0, count).join("\r\n")}\r\n`, numbered(count, count + 10).join("\r\n")];
      const restored = await restoreScreen(replayOf(before + missed), SIZE, Buffer.from(before.slice(-40)));
      expect(stateOf(await shown(SIZE, restored)).lines).toEqual(numbered(count - SIZE.rows + 1, count + 10));
    },
  );
});

describe("a long replay", () => {
  const lines = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word}${at}\r\n`).join("");
  const earlier = lines(6000, "old");

  test("gives the same state from its end alone as when all of it is played", async () => {
    let shortened = 0;
    const property = fc.asyncProperty(output, output, output, async (first, second, third) => {
      // Most random output changes screen somewhere, which rules the short way out.
      const end = (second + lines(1013, "new") + third).replace(/\x1b\[\?1049./g, "");
      const written = `${earlier}${first}\x1b[0m${lines(20, "near")}${end}`;
      shortened += Number(shorten(replayOf(written), 1015) !== undefined);
      expect(stateOf(await Emulator.after(replayOf(written)))).toEqual(stateOf(await shown(SIZE, written)));
    });
    await fc.assert(property, { seed: 4, numRuns: 30 });
    expect(shortened).toBeGreaterThan(10);
  });

  test.each([
    ["only redraws a line", "again\r\n\x1b[A".repeat(1100)],
    ["has a pen that was saved and restored", `\x1b[1m\x1b7\x1b[0m\x1b8${lines(1100, "new")}`],
    ["is on the alternate screen", `\x1b[?1049h${lines(1100, "new")}`],
  ])("is played whole if its end %s", async (_, end) => {
    const written = earlier + end;
    expect(stateOf(await Emulator.after(replayOf(written)))).toEqual(stateOf(await shown(SIZE, written)));
  });

  test("adds just the lines that were missed after a reconnect", async () => {
    const restored = await restoreScreen(replayOf(`${earlier}a\r\nb`), SIZE, Buffer.from(earlier.slice(-40)));
    expect(stateOf(await shown(SIZE, restored)).lines).toEqual(["old5996", "old5997", "old5998", "old5999", "a", "b"]);
  });
});

describe("a watcher's mirror", () => {
  test("shows the run's text and scrollback in a larger window, however the output arrives, and sets none of its modes", async () => {
    const window = { rows: 8, cols: 30 };
    const property = fc.asyncProperty(output, fc.array(output, { maxLength: 3 }), async (first, later) => {
      const mirror = new Mirror(() => window);
      const drawn = [await mirror.replay(replayOf(first))];
      for (const chunk of [...later, "\x1b[?1049l"]) drawn.push(await mirror.output(Buffer.from(chunk)));
      const watched = stateOf(await shown(window, ...drawn, mirror.undo()));
      const original = stateOf(await shown(SIZE, first, ...later, "\x1b[?1049l"));
      expect(watched.lines.join("\n").trimEnd()).toBe(original.lines.join("\n").trimEnd());
      expect(watched.modes).toEqual(stateOf(await shown(window)).modes);
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });

  test("shows the bottom left of a screen that does not fit, and follows the run's size", async () => {
    const window = { rows: 2, cols: 5 };
    const mirror = new Mirror(() => window);
    const first = await mirror.replay(replayOf("\x1b[?1049hone\r\ntwo and more\r\nthr 日本"));
    expect(stateOf(await shown(window, first)).lines).toEqual(["two a", "thr"]);
    mirror.runResized({ rows: 9, cols: 12 });
    const second = await mirror.output(Buffer.from("\x1b[8Height\x1b[9Hnine\x1b]52;c;eA==\x07\x1b[c"));
    expect(stateOf(await shown(window, first, second)).lines).toEqual(["eight", "nine"]);
    expect(second).not.toMatch(/\x1b\]|\x1b\[c/);
  });
});

test("undoing the modes leaves a terminal as it was, wherever the output was split", async () => {
  const untouched = stateOf(await shown(SIZE));
  const property = fc.asyncProperty(output, fc.nat(), async (written, at) => {
    const bytes = Buffer.from(written);
    const modes = new Modes();
    modes.feed(bytes.subarray(0, at % (bytes.length + 1)));
    modes.feed(bytes.subarray(at % (bytes.length + 1)));
    expect(stateOf(await shown(SIZE, bytes, modes.undo()))).toMatchObject({ screen: "normal", modes: untouched.modes });
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test("the screen as text is what is showing now, without scrollback or escapes", async () => {
  expect(await screenText(replayOf("gone\r\n1\r\n2\r\n\x1b[31m3\x1b[0m  \r\nold\r\x1b[Knew\r\n"))).toBe("1\n2\n3\nnew");
});

test("an absurd window size or repeat count neither hangs nor exhausts the emulator", async () => {
  const repeats = [..."bILMSTZ"].map((final) => `\x1b[2000000000${final}`).join("");
  expect(await screenText(replayOf(`a${repeats}b`, { rows: 65_535, cols: 65_535 }))).toBe("ab");
});
