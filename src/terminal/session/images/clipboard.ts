import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { MooringError } from "../../../core/errors.js";
import { findDropped } from "./dropped.js";
import { asImage, FORMATS, MAX_IMAGE_BYTES, type Offered, tooLarge } from "./image.js";

const NAME = "the clipboard's image";
/** The program that owns the clipboard may be frozen, and keys wait meanwhile. */
const WAIT_MS = 5000;

/** One system's clipboard. It gives an image, or the text that names the files which were copied. */
type Clipboard = (run: (...argv: string[]) => Promise<Buffer>) => Promise<Buffer | string | undefined>;

function byMediaType(list: string[], get: string[]): Clipboard {
  return async (run) => {
    const offered = (await run(...list)).toString().split(/\r?\n/);
    const type = FORMATS.find((format) => offered.includes(format.type))?.type;
    if (type) return run(...get, type);
    return offered.includes("text/uri-list") ? (await run(...get, "text/uri-list")).toString() : undefined;
  };
}

const XCLIP = ["xclip", "-selection", "clipboard", "-o", "-t"];
const wayland = byMediaType(["wl-paste", "--list-types"], ["wl-paste", "--no-newline", "--type"]);
const x11 = byMediaType([...XCLIP, "TARGETS"], XCLIP);

const mac: Clipboard = async (run) => {
  const ask = async (script: string): Promise<string> => (await run("osascript", "-e", script)).toString();
  const offered = await ask("clipboard info");
  // For a file that was copied in the Finder, the clipboard's image is the file's icon.
  if (offered.includes("«class furl»")) return ask("POSIX path of (the clipboard as «class furl»)");
  if (!offered.includes("«class PNGf»")) return undefined;
  // The answer is «data PNGf89504E47…».
  const answer = await ask("the clipboard as «class PNGf»");
  return Buffer.from(answer.slice(answer.indexOf("PNGf") + "PNGf".length, answer.indexOf("»")), "hex");
};

let hasNamedProgram = false;

/** The images in this machine's clipboard. That its program is missing is a failure only the first time. */
export async function findInClipboard(signal: AbortSignal): Promise<Offered[]> {
  const missing: string[] = [];
  for (const [toInstall, clipboard] of clipboardsHere()) {
    let content: Buffer | string | undefined;
    try {
      content = await clipboard((...argv) => run(argv, signal));
    } catch (error) {
      const { code, killed } = error as { code?: unknown; killed?: boolean };
      if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw tooLarge(NAME);
      if (killed) throw new MooringError("timed_out", "the clipboard did not answer.");
      // Otherwise the clipboard is empty, or its display is gone.
      if (code === "ENOENT") missing.push(toInstall);
      continue;
    }
    return typeof content === "string" ? findDropped(content) : offer(content);
  }
  if (missing.length === 0 || missing.length < clipboardsHere().length || hasNamedProgram) return [];
  hasNamedProgram = true;
  throw new MooringError("unsupported", `Ctrl-V can paste an image once ${missing[0]} is installed on this machine.`);
}

/** Each with what has to be installed to read it. Under Wayland, X11's clipboard mirrors the other. */
function clipboardsHere(): [string, Clipboard][] {
  if (process.platform === "darwin") return [["osascript", mac]];
  const found: [string, Clipboard][] = [];
  if (process.env.WAYLAND_DISPLAY) found.push(["wl-clipboard", wayland]);
  if (process.env.DISPLAY) found.push(["xclip", x11]);
  return found;
}

function offer(bytes: Buffer | undefined): Offered[] {
  if (!bytes || !asImage(bytes)) return [];
  if (bytes.length > MAX_IMAGE_BYTES) throw tooLarge(NAME);
  return [{ name: NAME, read: async () => bytes }];
}

async function run([program = "", ...args]: string[], signal: AbortSignal): Promise<Buffer> {
  // A Mac gives two digits for each byte.
  const limits = { maxBuffer: 2 * MAX_IMAGE_BYTES + 1024, timeout: WAIT_MS, signal };
  return (await promisify(execFile)(program, args, { ...limits, encoding: "buffer" })).stdout;
}
