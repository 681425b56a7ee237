import type { Attachment, Ending } from "../../core/attachment.js";
import { holdTerminal, windowSize } from "../tty.js";
import { Display } from "./display.js";
import { Keyboard } from "./keyboard.js";
import { KeyDecoder } from "./keys.js";
import { Mirror } from "./mirror.js";
import { PassThrough } from "./pass-through.js";

export { windowSize };

/** Joins this terminal to a run until the attachment is over. However that happens, the terminal is left clean. */
export async function runInTerminal(attachment: Attachment): Promise<Ending> {
  const display = new Display(attachment, attachment.readOnly ? new Mirror() : new PassThrough());
  const resize = (): void => {
    display.windowResized();
    attachment.resize(windowSize());
  };
  const release = holdTerminal(() => display.close());
  const stopKeys = forwardKeys(attachment, new Keyboard(attachment, display));
  process.stdout.on("resize", resize);
  try {
    const ending = await attachment.run(display);
    await display.flush();
    return ending;
  } finally {
    process.stdout.off("resize", resize);
    stopKeys();
    release();
  }
}

/**
 * Sends typed keys to the attachment, and detaches on the detach key. After that nothing is sent, and the keys that
 * end a watch insist on leaving. Returns the function that stops this.
 */
function forwardKeys(attachment: Attachment, keyboard: Keyboard): () => void {
  let decoder = new KeyDecoder(attachment.readOnly);
  let isSending = !attachment.readOnly;
  let timer: NodeJS.Timeout | undefined;
  const send = (bytes: Buffer): void => {
    if (bytes.length > 0 && isSending) keyboard.type(bytes.toString("latin1"));
  };
  const leave = (): void => {
    isSending = false;
    keyboard.close();
    decoder = new KeyDecoder(true);
    process.stdin.off("end", leave);
    attachment.detach();
  };
  const read = (bytes: Buffer): void => {
    clearTimeout(timer);
    const { forward, detach } = decoder.feed(bytes);
    send(forward);
    if (detach) leave();
    else if (decoder.patienceMs !== null) timer = setTimeout(() => send(decoder.release()), decoder.patienceMs);
  };
  process.stdin.on("data", read).resume();
  if (process.stdin.isTTY || !attachment.readOnly) process.stdin.on("end", leave);
  return () => {
    clearTimeout(timer);
    keyboard.close();
    process.stdin.off("data", read).off("end", leave);
  };
}
