import { afterEach, expect, test, vi } from "vitest";
import type { Attachment } from "../../../src/core/attachment.js";
import type { HostStatus, Thread } from "../../../src/core/thread.js";
import { Alerts } from "../../../src/terminal/session/alerts.js";
import { Display } from "../../../src/terminal/session/display.js";
import { PassThrough } from "../../../src/terminal/session/pass-through.js";
import { running, thread } from "../../support/threads.js";

const EARLIER = "2020-01-01T00:00:00.000Z";
const own = thread("own", 1, running("r0", EARLIER));
const waiting = (id: string, since = EARLIER): Thread => thread(id, 1, running(id, since));
const title = (text: string): string => `\x1b]0;${text}\x07`;

function listing(threads: Thread[], status: HostStatus["status"] = "ok") {
  return { threads: [own, ...threads], hosts: [{ name: "vm1", status }], warnings: [] };
}

afterEach(() => vi.restoreAllMocks());

test("the bell rings once for each new wait: not for one from before, nor again after a lost link", () => {
  const alerts = new Alerts(own, "r0");
  const bellsAt = (...args: Parameters<typeof listing>): number => {
    alerts.update(listing(...args));
    return alerts.take(undefined).replace(/\x1b\].*?\x07|\x1b\[.*?t/g, "").length;
  };
  const [a, b, c] = [waiting("a"), waiting("b"), waiting("c")];
  expect(bellsAt([a])).toBe(0);
  expect(bellsAt([a, b, c])).toBe(2);
  expect(bellsAt([], "unreachable")).toBe(0);
  expect(bellsAt([a, b, c])).toBe(0);
  expect(bellsAt([waiting("a", "2020-01-02T00:00:00.000Z"), b, c])).toBe(1);
});

test("the title counts the others, follows the agent's own, and is the agent's again when none waits", () => {
  const alerts = new Alerts(own, "r0");
  expect(alerts.take({ text: "Claude" })).toBe("");
  alerts.update(listing([waiting("a"), waiting("b")]));
  const first = { text: "Claude" };
  expect([alerts.take(first), alerts.take(first)]).toEqual([title("[2 waiting] Claude"), ""]);
  expect(alerts.take({ text: "Claude" })).toBe(title("[2 waiting] Claude"));
  alerts.update(listing([]));
  expect(alerts.take({ text: "Done\x9c" })).toBe(title("Done"));
});

test.each([
  ["a control sequence", "\x1b[38;5", ";1m"],
  ["a character", "\xe6\x97", "\xa5"],
  ["a long clipboard write", `\x1b]52;c;${"A".repeat(9000)}`, "AAAA\x07"],
  ["a long image", `\x1b_G${"A".repeat(9000)}\x07`, "\x1b\\"],
])("an alert waits for the end of %s", async (_, start, end) => {
  const alerts = new Alerts(own, "r0");
  const attachment = { pause() {}, unpause() {}, detach() {} } as Attachment;
  const display = new Display(attachment, new PassThrough(), alerts);
  let written = "";
  vi.spyOn(process.stdout, "write").mockImplementation((data) => {
    written += Buffer.from(data).toString("latin1");
    return true;
  });
  display.replay({ segments: [{ rows: 24, cols: 80, bytes: Buffer.alloc(0) }], partial: false });
  await display.flush();
  written = "";
  for (const piece of start.match(/.{1,3000}/gs) ?? []) display.output(Buffer.from(piece, "latin1"));
  alerts.update(listing([waiting("a", "2999-01-01T00:00:00.000Z")]));
  display.alert();
  display.output(Buffer.from(end, "latin1"));
  await display.flush();
  expect(written).toBe(`${start}${end}${title("[1 waiting] own")}\x07`);
});
