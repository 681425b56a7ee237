import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Receipts } from "../../../src/hosts/keeper/receipts.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function receive(pieces: number, pauseMs: number): number[] {
  const counts: number[] = [];
  const receipts = new Receipts((count) => counts.push(count));
  for (let piece = 1; piece <= pieces; piece++) {
    receipts.note(piece * 4096);
    vi.advanceTimersByTime(pauseMs);
  }
  vi.runAllTimers();
  return counts;
}

test("slow output gets a receipt for each piece", () => {
  expect(receive(100, 30)).toEqual(Array(100).fill(4096));
});

test("fast output gets few receipts, which cover all of it once it pauses", () => {
  const counts = receive(2500, 0);
  expect(counts.length).toBeLessThan(80);
  expect(Math.max(...counts)).toBe(256 << 10);
  expect(counts.reduce((sum, count) => sum + count)).toBe(2500 * 4096);
});
