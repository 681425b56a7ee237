import type { Attachment } from "../../core/attachment.js";
import type { Display } from "./display.js";
import { isCtrlKey, PASTE_END, PASTE_START } from "./keys.js";

/** A paste that starts as a path does, whole or not; a key; or a path in one read, as some terminals send a drop. */
const CANDIDATE =
  /\x1b\[200~(?:\s*[/'"~f][^\x1b]{0,16384}(?:\x1b\[201~|$)|$)|\x16|\x1b\[[\d;:]{3,40}[u~]|^['"]?\/[^\x00-\x1f]{5,16384}$/g;
const ENDS_IN_IMAGE = /\.(?:png|jpe?g|gif|webp)['"]?\s*(?:\x1b\[201~)?$/i;
const KEY = /\x03|\x1b\[[\d;:]{3,40}[u~]/g;
const PASTE_PATIENCE_MS = 300;

/** Input that may bring an image, while that is being settled. Like all input here, it has one character a byte. */
interface Pending {
  input: string;
  typedSince: string;
  control: object;
  isUploading: boolean;
  cancel: AbortController;
}

/**
 * Sends keys to the run, in order. A dropped image or a Ctrl-V is handed to `images/`, which is loaded only then, and
 * later keys wait for the outcome.
 */
export class Keyboard {
  private unfinishedPaste = "";
  private timer: NodeJS.Timeout | undefined;
  private pending: Pending | undefined;
  /** The last paste mark that was sent, and the last few bytes, in which another may have begun. */
  private recent = "";

  constructor(
    private readonly attachment: Attachment,
    private readonly display: Display,
  ) {}

  type(keys: string): void {
    if (this.pending) this.keepBack(this.pending, keys);
    else this.sift(keys);
  }

  /** Sends what is held back, unless it follows an image that will now not arrive. */
  close(): void {
    this.releasePaste();
    const { pending } = this;
    if (pending) this.settle(pending, pending.isUploading ? "" : pending.input + pending.typedSince);
  }

  private sift(keys: string): void {
    clearTimeout(this.timer);
    const text = this.unfinishedPaste + keys;
    this.unfinishedPaste = "";
    for (const { 0: input, index } of text.matchAll(CANDIDATE)) {
      const isLast = index + input.length === text.length;
      const isUnfinished = isLast && input.startsWith(PASTE_START) && !input.endsWith(PASTE_END);
      if (!isUnfinished && !isCtrlKey(input, "v") && !ENDS_IN_IMAGE.test(input)) continue;
      if (lastPasteMark(this.recent + text.slice(0, index)) === PASTE_START) continue;
      this.send(text.slice(0, index));
      if (isUnfinished) {
        this.unfinishedPaste = input;
        this.timer = setTimeout(() => this.releasePaste(), PASTE_PATIENCE_MS);
      } else {
        void this.lookForImages(input, text.slice(index + input.length));
      }
      return;
    }
    this.send(text);
  }

  private async lookForImages(input: string, typedSince: string): Promise<void> {
    const { attachment, display } = this;
    const { control } = attachment;
    if (!control) return;
    const pending = { input, typedSince, control, isUploading: false, cancel: new AbortController() };
    this.pending = pending;
    const onUpload = (): void => {
      pending.isUploading = true;
    };
    const replacement = await import("./images/paste.js")
      .then(({ pasteImages }) => pasteImages(input, { attachment, display, onUpload, signal: pending.cancel.signal }))
      .catch(() => input);
    if (this.pending === pending && this.settle(pending, replacement)) this.sift(pending.typedSince);
  }

  private keepBack(pending: Pending, keys: string): void {
    const isCancelled = pending.isUploading && (keys.match(KEY) ?? []).some((key) => isCtrlKey(key, "c"));
    if (!isCancelled) {
      pending.typedSince += keys;
      return;
    }
    this.settle(pending, "");
    this.display.announce("the image was not sent, nor what you typed after it.");
  }

  /** Says whether control has lasted. If not, nothing is sent: keys are never sent late. */
  private settle(pending: Pending, keys: string): boolean {
    this.pending = undefined;
    pending.cancel.abort();
    const hasControl = this.attachment.control === pending.control;
    if (hasControl) this.send(keys);
    return hasControl;
  }

  private releasePaste(): void {
    clearTimeout(this.timer);
    this.send(this.unfinishedPaste);
    this.unfinishedPaste = "";
  }

  private send(keys: string): void {
    if (!keys) return;
    this.attachment.write(Buffer.from(keys, "latin1"));
    const seen = this.recent + keys;
    this.recent = lastPasteMark(seen) + seen.slice(1 - PASTE_END.length);
  }
}

function lastPasteMark(text: string): string {
  return text.lastIndexOf(PASTE_START) > text.lastIndexOf(PASTE_END) ? PASTE_START : "";
}
