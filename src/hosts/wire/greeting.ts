import { MooringError } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";

const MARK = "mooring-link:";
const MAX_LINE_BYTES = 4096;

// The system's Python comes before the one on PATH, which is often a slow shim. On macOS the system's may be a stub.
const PYTHONS = ["/opt/homebrew/bin/python3", "/usr/bin/python3", "python3"]
  .concat([14, 13, 12, 11, 10, 9, 8].map((minor) => `python3.${minor}`))
  .join(" ");

// A Python that has read from stdin exits with 0 whatever happens, so that no other is tried on what is left there.
const LOADER =
  "import atexit,io,os,sys;sys.version_info<(3,8) and sys.exit(126);atexit.register(os._exit,0);" +
  "i=io.BufferedReader(io.FileIO(os.dup(0)));exec(i.read(int(i.readline())));main(i)";

/**
 * Says that the shell has started, then runs the first Python that is new enough on the program that arrives on stdin.
 * It holds no single quote, backslash, newline or exclamation mark, so every login shell passes it on unchanged; and
 * no whole marker, so an rc file that echoes the command is not mistaken for it.
 */
export const START_SCRIPT =
  `m=${MARK}; echo "$m"shell; for p in ${PYTHONS}; do command -v $p >/dev/null || continue; ` +
  `$p -I -S -X utf8 -c "${LOADER}"; s=$?; case $s in 1|126|127) ;; *) exit $s;; esac; done; ` +
  `echo "$m"no-python $(python3 -V 2>/dev/null)`;

export const START_COMMAND = `exec /bin/sh -c '${START_SCRIPT}'`;

export interface Greeting {
  word: string;
  detail: string;
}

/** Finds the marked lines that come before the frames, among whatever the rc files print. */
export class GreetingReader {
  #unread: Buffer = Buffer.alloc(0);

  *read(chunk: Buffer): Generator<Greeting> {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    for (;;) {
      const start = this.#unread.indexOf(MARK);
      const end = start < 0 ? -1 : this.#unread.indexOf("\n", start);
      if (end < 0) break;
      const [word = "", ...detail] = this.#unread.toString("utf8", start + MARK.length, end).split(" ");
      this.#unread = this.#unread.subarray(end + 1);
      yield { word, detail: oneLine(detail.join(" ")).slice(0, 300) };
    }
    this.#unread = this.#unread.subarray(-MAX_LINE_BYTES);
  }

  /** What followed the last greeting. */
  get rest(): Buffer {
    return this.#unread;
  }
}

/** The failure that a greeting reports, if it reports one. */
export function greetingFailure(host: string, { word, detail }: Greeting): MooringError | undefined {
  const install = `Install python3 on ${host} with its package manager.`;
  switch (word) {
    case "no-python": {
      const found = detail ? `has ${detail}` : "has no Python 3";
      return new MooringError("unsupported_host", `${host} ${found}; Mooring needs Python 3.8 or later.`, install);
    }
    case "no-module":
      return new MooringError("unsupported_host", `The Python on ${host} is incomplete: ${detail}.`, install);
    case "other-system":
      return new MooringError("unsupported_host", `${host} runs ${detail}; a host must run Linux or macOS.`);
    case "no-room":
      return new MooringError(
        "disk_full",
        `Mooring cannot write its helper on ${host} (${detail}), nor in a temporary folder.`,
        `Free 2 MB on ${host}, then try again.`,
      );
    default:
      return undefined;
  }
}
