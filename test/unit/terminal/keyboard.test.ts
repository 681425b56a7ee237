import { mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";
import type { Attachment, Image, ImageUpload } from "../../../src/core/attachment.js";
import type { Display } from "../../../src/terminal/session/display.js";
import { Keyboard } from "../../../src/terminal/session/keyboard.js";

// On a Mac the real one would read the clipboard of whoever runs the tests.
vi.mock("../../../src/terminal/session/images/clipboard.js", () => ({ findInClipboard: async () => [] }));

const folder = mkdtempSync(join(tmpdir(), "mooring-drop-"));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, content: string): string {
  writeFileSync(join(folder, name), content, "latin1");
  return join(folder, name);
}

const PNG = "\x89PNG\r\n\x1a\n";
const png = write("a.png", PNG);
const odd = write("it's é 2.JPG", "\xff\xd8\xff");
const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;
const [UP_PNG, UP_JPG] = [pasted("/up/x.png"), pasted("/up/x.jpg")];

/** A keyboard on a run that notes what it gets. Uploads end when `upload` does. */
function attach({ takesPastes = true, sharesFiles = false, upload = async () => "/up" } = {}) {
  const seen = { keys: "", notices: [] as string[], uploads: [] as AbortSignal[] };
  const keep = async ({ extension }: Image, { signal }: ImageUpload) => {
    seen.uploads.push(signal);
    return `${await upload()}/x.${extension}`;
  };
  const run = {
    control: {} as object | undefined,
    images: { place: "vm1", sharesFiles, keep },
    write(bytes: Buffer) {
      seen.keys += bytes.toString();
    },
  };
  const display = { takesPastes, announce: (text: string) => seen.notices.push(text) };
  const keyboard = new Keyboard(run as unknown as Attachment, display as unknown as Display);
  const type = (...reads: string[]) => {
    for (const read of reads) keyboard.type(Buffer.from(read).toString("latin1"));
  };
  /** Everything that the run gets, once a last key has come through. */
  const settled = async () => {
    type("$");
    await vi.waitUntil(() => seen.keys.endsWith("$"), { interval: 1, timeout: 30_000 });
    return seen.keys.slice(0, -1);
  };
  return { keyboard, run, seen, type, settled };
}

/** One whose upload has begun, and lasts until `finish`. */
async function midUpload() {
  let finish = (_folder: string): void => {};
  const session = attach({ upload: () => new Promise((resolve) => (finish = resolve)) });
  session.type(pasted(png), "later\r");
  await vi.waitUntil(() => session.seen.uploads.length, { interval: 1, timeout: 30_000 });
  return { ...session, finish: () => finish("/up") };
}

describe("a drop", () => {
  const escaped = odd.replace(/[ ']/g, "\\$&");

  test.each([
    ["as it is", [pasted(odd)], UP_JPG],
    ["with backslashes", [pasted(`${escaped} `)], UP_JPG],
    ["in single quotes", [pasted(`'${odd.replace("'", "'\\''")}' `)], UP_JPG],
    ["in double quotes", [pasted(`"${odd}"`)], UP_JPG],
    ["as a URL", [pasted(`${pathToFileURL(odd)}\r\n`)], UP_JPG],
    ["with no marks, in one read", [`${escaped} `], UP_JPG],
    ["over several reads", ["\x1b[200~", png.slice(0, 5), png.slice(5), "\x1b[201~"], UP_PNG],
    ["with another on its line", [pasted(`${png} ${escaped}`)], pasted("/up/x.png ") + UP_JPG],
    ["with another on the next line", [pasted(`${png}\r${odd}`)], pasted("/up/x.png ") + UP_JPG],
    ["between keys and a second drop", [`a${pasted(png)}b`, pasted(odd), "c"], `a${UP_PNG}b${UP_JPG}c`],
  ])("is replaced by the uploaded path when it comes %s", async (_, reads, expected) => {
    const { type, settled, seen } = attach();
    type(...reads);
    expect(await settled()).toBe(expected);
    expect(seen.notices.at(-1)).toMatch(/^sent .* to vm1\.$/);
  });

  test("has no marks for a run that has asked for none, and is quoted as a terminal would", async () => {
    const { type, settled } = attach({ takesPastes: false, upload: async () => "/Users/a b/é" });
    type(png);
    expect(await settled()).toBe("/Users/a\\ b/é/x.png");
  });

  symlinkSync(write("key", "-----BEGIN"), join(folder, "key.png"));
  test.each([
    ["another kind of file under an image's name", join(folder, "key.png")],
    ["a missing file", join(folder, "gone.png")],
    ["an image in a sentence", `/look at ${png}`],
    ["an image beside another kind of file", `${join(folder, "key")} ${png}`],
    ["another machine's URL", `file://far${png}`],
    ["a Ctrl-V inside a paste", "/a\x16b.png"],
  ])("of %s passes as it is, and sends nothing", async (_, text) => {
    const { type, settled, seen } = attach();
    type(pasted(text));
    expect(await settled()).toBe(pasted(text));
    expect(seen).toMatchObject({ notices: [], uploads: [] });
  });

  test("passes as it is to a run that reads this machine's files", async () => {
    const { type, settled } = attach({ sharesFiles: true });
    type(pasted(png));
    expect(await settled()).toBe(pasted(png));
  });

  test("of 32 MiB is sent, and one of a byte more passes as it is with a notice", async () => {
    const large = write("large.png", PNG);
    const { type, settled, seen } = attach();
    truncateSync(large, 32 << 20);
    type(pasted(large));
    expect(await settled()).toBe(UP_PNG);
    seen.keys = "";
    truncateSync(large, (32 << 20) + 1);
    type(pasted(large));
    expect(await settled()).toBe(pasted(large));
    expect(seen.notices.at(-1)).toBe("no image was sent: large.png is over the limit of 32 MiB.");
  });

  test("whose upload fails passes as it is, with the reason", async () => {
    const { type, settled, seen } = attach({ upload: () => Promise.reject(new Error("No space left.")) });
    type(pasted(png));
    expect(await settled()).toBe(pasted(png));
    expect(seen.notices).toEqual(["no image was sent: No space left."]);
  });
});

describe("during an upload", () => {
  test("later keys wait for the path", async () => {
    const { seen, finish, settled } = await midUpload();
    expect(seen.keys).toBe("");
    finish();
    expect(await settled()).toBe(`${UP_PNG}later\r`);
  });

  test.each(["\x03", "\x1b[99;5u"])("%j gives it up, with the keys behind it", async (key) => {
    const { seen, type, finish, settled } = await midUpload();
    type(key);
    finish();
    expect(seen.uploads[0]?.aborted).toBe(true);
    expect(await settled()).toBe("");
  });

  test("a break in control drops the path and the keys, even if control is back", async () => {
    const { seen, run, finish, settled } = await midUpload();
    run.control = {};
    finish();
    await vi.waitUntil(() => seen.uploads[0]?.aborted);
    expect(await settled()).toBe("");
    expect(seen.notices.filter((text) => text.startsWith("sent"))).toEqual([]);
  });

  test("a detach sends neither", async () => {
    const { seen, keyboard } = await midUpload();
    keyboard.close();
    expect([seen.keys, seen.uploads[0]?.aborted]).toEqual(["", true]);
  });
});

describe("other input", () => {
  const marks = ["\x1b[200~", "\x1b[201~", "\x16", "\x1b[118;5u", "\x1b[97;5u", "\x1b[A", "\x03"];
  const piece = fc.constantFrom(...marks, "/no/such", ".png", "'", " ", "\r", "é", "file:", "words");
  const reads = fc.array(fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join("")));

  test("arrives unchanged and in order, however it is split", async () => {
    const property = fc.asyncProperty(reads, async (input) => {
      const { type, settled } = attach();
      type(...input, "\x1b[201~");
      expect(await settled()).toBe(`${input.join("")}\x1b[201~`);
    });
    await fc.assert(property, { seed: 4, numRuns: 300 });
  });

  test("is all sent by a detach", () => {
    const property = fc.property(reads, (input) => {
      const { type, keyboard, seen } = attach();
      type(...input);
      keyboard.close();
      expect(seen.keys).toBe(input.join(""));
    });
    fc.assert(property, { seed: 4, numRuns: 300 });
  });

  test("is sent in the same turn of the event loop", () => {
    const { type, seen } = attach();
    const input = ["a", "\x1b[97;5u", pasted("words"), pasted("/etc/hosts"), "\x1b[200~long"];
    type(...input);
    expect(seen.keys).toBe(input.join(""));
  });

  test("of a paste that never ends is not kept for ever", async () => {
    const { type, seen } = attach();
    type("\x1b[200~/tmp");
    await vi.waitFor(() => expect(seen.keys).toBe("\x1b[200~/tmp"), 30_000);
  });
});
