import { PassThrough, Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { FramedLink } from "../../../src/hosts/wire/framed-link.js";
import {
  encodeFrame,
  type Frame,
  FrameReader,
  Kind,
  MAX_PAYLOAD_BYTES,
  ProtocolError,
  WINDOW_BYTES,
} from "../../../src/hosts/wire/frames.js";
import { GreetingReader, START_SCRIPT } from "../../../src/hosts/wire/greeting.js";
import { readJsonLines } from "../../../src/hosts/wire/json-lines.js";
import { LinkStream } from "../../../src/hosts/wire/link-stream.js";
import { parseFailure } from "../../../src/hosts/wire/replies.js";
import { capMemory } from "./memory-cap.js";

capMemory();
fc.configureGlobal({ seed: 7, numRuns: 300 });

const bytes = fc.uint8Array({ maxLength: 200 }).map((array) => Buffer.from(array));
const noise = fc.string({ unit: "grapheme" }).map((text) => Buffer.from(text));
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

function split(whole: Buffer, lengths: number[]): Buffer[] {
  const chunks: Buffer[] = [];
  for (let at = 0; at < whole.length; at += chunks.at(-1)?.length ?? 0) {
    chunks.push(whole.subarray(at, at + (lengths[chunks.length % lengths.length] ?? 1)));
  }
  return chunks;
}

/** Stream data may come out in any pieces, so it is compared a byte at a time. */
function spell(frames: Frame[]): string[] {
  return frames.flatMap(({ kind, id, payload }) =>
    kind === Kind.data ? [...payload].map((byte) => `${id} ${byte}`) : [`${kind} ${id} ${payload.toString("hex")}`],
  );
}

function readAll(chunks: Buffer[]): string[] {
  const reader = new FrameReader();
  const frames: Frame[] = [];
  try {
    for (const chunk of chunks) for (const frame of reader.read(chunk)) frames.push(frame);
    return spell(frames);
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return [...spell(frames), "refused"];
  }
}

describe("frames", () => {
  test("come out as they went in, however they are split and whatever text lies between them", () => {
    const frame = fc.record({ kind: fc.integer({ min: 1, max: 10 }), id: fc.nat(), payload: bytes, before: noise });
    fc.assert(
      fc.property(fc.array(frame), sizes, (frames, lengths) => {
        const sent = frames.flatMap(({ kind, id, payload, before }) => [before, encodeFrame(kind, id, payload)]);
        expect(readAll(split(Buffer.concat(sent), lengths))).toEqual(spell(frames));
      }),
    );
  });

  test("arbitrary bytes give the same frames or the same refusal under any split", () => {
    const likely = fc.array(fc.oneof(fc.constantFrom(0, 0, 0, 5, 255), fc.nat(255)), { size: "large" });
    fc.assert(
      fc.property(likely, sizes, (array, lengths) => {
        expect(readAll(split(Buffer.from(array), lengths))).toEqual(readAll([Buffer.from(array)]));
      }),
    );
  });

  test("a frame over the limit is refused from its header alone", () => {
    expect(readAll([Buffer.from([255, Kind.reply, 0, 0, 0, 1, 4, 0, 0, 1])])).toEqual(["refused"]);
  });

  test("a request over the limit is refused, and none of it is sent", async () => {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const channel = { input, output, ended: new Promise<never>(() => {}), close() {}, abort() {} };
    const link = new FramedLink("vm", channel, { trace() {} });
    link.started.catch(() => {});
    const huge = link.call("a.b", { text: "x".repeat(MAX_PAYLOAD_BYTES) }, z.null());
    await expect(huge).rejects.toMatchObject({ code: "too_large" });
    expect(input.readableLength).toBe(0);
    link.close();
  });
});

describe("the greeting", () => {
  test("is found among any bytes under any split", () => {
    fc.assert(
      fc.property(bytes, bytes, sizes, (before, between, lengths) => {
        const lines = [before, Buffer.from("mooring-link:shell\n"), between, Buffer.from("mooring-link:ready \n")];
        const reader = new GreetingReader();
        const words = split(Buffer.concat(lines), lengths).flatMap((chunk) => [...reader.read(chunk)]);
        expect(words.map(({ word }) => word)).toEqual(["shell", "ready"]);
      }),
    );
  });

  test("is not in the start command, nor is anything that a shell treats specially within single quotes", () => {
    expect([...new GreetingReader().read(Buffer.from(`${START_SCRIPT}\n`))].map(({ word }) => word)).not.toContain(
      "shell",
    );
    expect(START_SCRIPT).not.toMatch(/['\\\n!]/);
  });
});

describe("what a host sends", () => {
  const lines = async (chunks: Iterable<Buffer>): Promise<unknown[]> => {
    const values = [];
    for await (const value of readJsonLines(Readable.from(chunks), z.string())) values.push(value);
    return values;
  };

  test("JSON lines survive any split", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.string({ unit: "binary" })), sizes, async (values, lengths) => {
        const whole = Buffer.from(values.map((value) => `${JSON.stringify(value)}\n`).join(""));
        expect(await lines(split(whole, lengths))).toEqual(values);
      }),
    );
  });

  test("a line that is torn, mistyped or endless is an error", async () => {
    function* endless() {
      for (;;) yield Buffer.alloc(1 << 20, "x");
    }
    await expect(lines([Buffer.from('"a"\n"b"')])).rejects.toThrow("in the middle of a line");
    await expect(lines([Buffer.from("1\n")])).rejects.toThrow("malformed");
    await expect(lines(endless())).rejects.toMatchObject({ code: "too_large" });
  });

  test("a refusal is bounded and cleaned, and an unknown code becomes failed", () => {
    const parse = (fields: unknown) => parseFailure(Buffer.from(JSON.stringify(fields)), "vm", () => {});
    const remedy = { kind: "install", program: "a\x07b" };
    const refusal = parse({ code: "held", message: `\x1b[2Jheld${"!".repeat(1e6)}`, remedy });
    expect(refusal).toMatchObject({
      code: "held",
      message: expect.stringMatching(/^held!{1,8000}$/),
      hint: "Install ab on the host.",
    });
    for (const odd of [{ kind: "install" }, { kind: "toString" }, { kind: "worded", text: "rm -rf" }, "retry"])
      expect(parse({ code: "held", message: "", remedy: odd }).hint).toBeNull();
    for (const odd of [{ code: "toString" }, null, [], { code: 1, message: {} }])
      expect(parse(odd).code).toBe("failed");
  });

  test("data beyond a stream's credit is refused", () => {
    const stream = new LinkStream(
      () => {},
      () => {},
    );
    stream.receive(Kind.data, Buffer.alloc(WINDOW_BYTES));
    expect(() => stream.receive(Kind.data, Buffer.alloc(1))).toThrow(ProtocolError);
  });
});
