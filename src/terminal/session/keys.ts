/** What to do with some input: send `forward` on to the agent, then leave if `detach` is set. */
export interface Decoded {
  forward: Buffer;
  detach: boolean;
  /** What came after the detach key. */
  rest?: Buffer;
}

export const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];

const TOKEN = /\x1b\[[0-?]{0,40}[ -/]?[@-~]|[\x03\x1cq]/g;
const UNFINISHED = /\x1b(?:\[[0-?]{0,40}[ -/]?)?$/;
const KITTY_KEY = /^\x1b\[(\d+)(?::\d*(?::(\d+))?)?(?:;(\d*)(?::(\d+))?(?:;[\d:]*)?)?u$/;
const OTHER_KEY = /^\x1b\[27;(\d+);(\d+)~$/;
const CTRL = 4;
const CAPS_AND_NUM_LOCK = 64 | 128;
const RELEASE = "3";

/**
 * Finds Ctrl-\ in terminal input, in whichever encoding the agent has asked for, and passes on everything else.
 * For a viewer, q and Ctrl-C count too.
 */
export class KeyDecoder {
  /** An escape sequence that the next read may finish, of which `released` bytes were passed on already. */
  private unfinished = "";
  private released = 0;
  private pasting = false;

  constructor(private readonly viewer: boolean) {}

  /** How long to wait for more input before calling `release`; null when nothing is held back. */
  get patienceMs(): number | null {
    if (this.unfinished.length === this.released) return null;
    // A lone Esc is a key of its own, and interrupts most agents.
    return this.unfinished === "\x1b" ? 25 : 300;
  }

  feed(bytes: Buffer): Decoded {
    const text = this.unfinished + bytes.toString("latin1");
    const start = this.released;
    for (const match of text.matchAll(TOKEN)) {
      if (!this.leaves(match[0])) continue;
      const rest = latin1(text.slice(match.index + match[0].length));
      return { forward: latin1(text.slice(start, match.index)), detach: true, rest };
    }
    this.unfinished = UNFINISHED.exec(text.slice(-48))?.[0] ?? "";
    const end = text.length - this.unfinished.length;
    this.released = Math.max(0, start - end);
    return { forward: latin1(text.slice(start, end)), detach: false };
  }

  /** Gives up what is held back. The sequence is still recognised if its rest arrives later. */
  release(): Buffer {
    const held = this.unfinished.slice(this.released);
    this.released = this.unfinished.length;
    return latin1(held);
  }

  private leaves(token: string): boolean {
    if (token === PASTE_START || token === PASTE_END) this.pasting = token === PASTE_START;
    if (this.pasting) return false;
    return token === "q" || token === "\x03" ? this.viewer : isCtrlKey(token, "\\");
  }
}

/** Whether `token` is a press of Ctrl and `character`, in the legacy, kitty or modifyOtherKeys encoding. */
export function isCtrlKey(token: string, character: string): boolean {
  const wanted = character.charCodeAt(0);
  if (token.length === 1) return token.charCodeAt(0) === (wanted & 0x1f);
  const other = OTHER_KEY.exec(token);
  if (other) return Number(other[2]) === wanted && isCtrlAlone(other[1]);
  const [, code, baseLayoutCode, modifiers, event] = KITTY_KEY.exec(token) ?? [];
  // On a non-Latin layout the key is known by its place on a US keyboard.
  const key = Number(code) > 127 ? baseLayoutCode : code;
  return Number(key) === wanted && isCtrlAlone(modifiers) && event !== RELEASE;
}

function isCtrlAlone(modifiers: string | undefined): boolean {
  return ((Number(modifiers) - 1) & ~CAPS_AND_NUM_LOCK) === CTRL;
}

function latin1(text: string): Buffer {
  return Buffer.from(text, "latin1");
}
