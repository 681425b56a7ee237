import type { Attachment } from "../../../core/attachment.js";
import { MooringError, toMooringError } from "../../../core/errors.js";
import { counted } from "../../../core/text.js";
import type { Display } from "../display.js";
import { isCtrlKey, PASTE_END, PASTE_START } from "../keys.js";
import { findInClipboard } from "./clipboard.js";
import { findDropped } from "./dropped.js";
import { asImage, type Offered } from "./image.js";

interface Session {
  attachment: Attachment;
  display: Display;
  signal: AbortSignal;
  /** Called once it is known that the input brings an image. */
  onUpload(): void;
}

/** An upload that ends sooner than this shows no progress. */
const PROGRESS_MS = 500;

/**
 * Gives what the run is to be sent for a paste or a Ctrl-V: the paths of the images that were uploaded, or else the
 * same input. Both have one character a byte.
 */
export async function pasteImages(input: string, session: Session): Promise<string> {
  const { attachment, display, signal } = session;
  const { control } = attachment;
  const tell = (text: string): void => {
    if (!signal.aborted && attachment.control === control) display.announce(text);
  };
  try {
    const offered = await findImages(input, session);
    const [first, second] = offered;
    if (!first) return input;
    signal.throwIfAborted();
    session.onUpload();
    const paths: string[] = [];
    for (const image of offered) paths.push(await upload(image, session, tell));
    tell(`sent ${second ? counted(offered.length, "image") : first.name} to ${attachment.images.place}.`);
    return typePaths(paths, input.startsWith(PASTE_START) || display.takesPastes);
  } catch (error) {
    tell(`no image was sent: ${toMooringError(error).message}`);
    return input;
  }
}

async function findImages(input: string, { attachment, signal }: Session): Promise<Offered[]> {
  if (isCtrlKey(input, "v")) return findInClipboard(signal);
  if (attachment.images.sharesFiles) return [];
  return findDropped(Buffer.from(input.replace(PASTE_START, "").replace(PASTE_END, ""), "latin1").toString());
}

async function upload(
  offered: Offered,
  { attachment, signal }: Session,
  tell: (text: string) => void,
): Promise<string> {
  const image = asImage(await offered.read());
  if (!image) throw new MooringError("failed", `${offered.name} has just changed.`);
  let share = 0;
  const onProgress = (bytes: number): void => {
    share = bytes / image.bytes.length;
  };
  const timer = setInterval(
    () => tell(`sending ${offered.name}, ${Math.min(99, Math.floor(share * 100))}%. Ctrl-C cancels.`),
    PROGRESS_MS,
  );
  return attachment.images.keep(image, { signal, onProgress }).finally(() => clearInterval(timer));
}

/**
 * As a terminal gives dropped files, but with one paste for each, since a harness looks for one path in a paste. The
 * space between two is inside the first, or it would overtake an image that is still being attached.
 */
function typePaths(paths: string[], isBracketed: boolean): string {
  const pastes = paths.map((path, at) => {
    const word = path.replace(/[^\w./@%+=:,\-\u0080-\uffff]/g, "\\$&") + (at < paths.length - 1 ? " " : "");
    return isBracketed ? PASTE_START + word + PASTE_END : word;
  });
  return Buffer.from(pastes.join("")).toString("latin1");
}
