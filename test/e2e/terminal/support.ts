import type { Terminal } from "../../support/lab/index.js";

export const KEYS = {
  down: "\x1b[B",
  escape: "\x1b",
  detach: "\x1c",
  erase: "\x15",
  new: "\x01",
  diff: "\x04",
  rename: "\x05",
  pin: "\x06",
  shell: "\x0c",
  watch: "\x0f",
  stop: "\x13",
  takeOver: "\x14",
  delete: "\x18",
  answer: "\x19",
};

/** Types text into the picker, in place of any other, and waits until one row is left. */
export async function select(picker: Terminal, words: string): Promise<void> {
  picker.type(KEYS.erase + words);
  await picker.waitFor(new RegExp(`^> ${words} .* 1/\\d+$`, "m"));
}

/** The window's title and the number of bells, from now on. */
export function listenTo({ emulator }: Terminal): { title: string; bells: number } {
  const heard = { title: "", bells: 0 };
  emulator.onBell(() => heard.bells++);
  emulator.onTitleChange((title) => {
    heard.title = title;
  });
  return heard;
}
