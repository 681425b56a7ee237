import { MooringError } from "../../core/errors.js";
import { shellWord } from "../../core/text.js";
import { helperPackage } from "../helper-package.js";
import { type Channel, type Ending, Tail } from "../transports/channel.js";
import { encodeFrame, Kind } from "./frames.js";
import { GreetingReader, greetingFailure } from "./greeting.js";

/** Takes a channel from the login shell to a running helper. */
export class Handshake {
  readonly shellStarted: Promise<void>;
  readonly helperStarted: Promise<void>;
  /** Whether the start command runs. Nothing is sent before: an rc file or a forced command might read it. */
  begun = false;
  /** Whether the helper runs. */
  done = false;
  readonly #greetings = new GreetingReader();
  readonly #noise = new Tail();
  #onShell = (): void => {};
  #onHelper = (): void => {};
  #uploaded = false;

  constructor(
    private readonly host: string,
    private readonly channel: Channel,
    private readonly trace: (line: string) => void,
  ) {
    this.shellStarted = new Promise((resolve) => {
      this.#onShell = resolve;
    });
    this.helperStarted = new Promise((resolve) => {
      this.#onHelper = resolve;
    });
  }

  /** Takes the host's output until `done`, and returns the part of it that belongs to the frames. */
  read(chunk: Buffer): Buffer {
    if (!this.begun) this.#noise.add(chunk);
    for (const greeting of this.#greetings.read(chunk)) {
      const failure = greetingFailure(this.host, greeting);
      if (failure) throw failure;
      if (greeting.word === "shell" && !this.begun) this.#sendBootstrap();
      else if (greeting.word === "missing" && !this.#uploaded) this.#sendHelper();
      else if (greeting.word === "ready") {
        this.done = true;
        this.#onHelper();
        return this.#greetings.rest;
      }
    }
    return Buffer.alloc(0);
  }

  /** Why the link ended, given how far it had come. */
  explain({ failure, errors }: Ending): MooringError {
    const { host } = this;
    const said = (text: string): string => (text ? `: ${text}` : ".");
    if (this.done) return new MooringError("unreachable", `The link to ${host} was lost.`);
    if (failure) return failure;
    if (this.begun) return new MooringError("unsupported_host", `Python did not start on ${host}${said(errors)}`);
    return new MooringError(
      "unsupported_host",
      `${host} accepted the login but did not run Mooring's command${said(errors || this.#noise.lastLines())}`,
      `A host must run Linux or macOS, and allow commands. Try: ssh ${shellWord(host)} python3 -V`,
    );
  }

  #sendBootstrap(): void {
    const { bootstrap, hash, bytes } = helperPackage();
    const reachedBy = this.host === "local" ? "local" : "ssh";
    this.channel.input.write(`${bootstrap.length}\n${bootstrap}${hash} ${bytes} ${reachedBy}\n`);
    this.begun = true;
    this.#onShell();
  }

  #sendHelper(): void {
    const { hash, archive } = helperPackage();
    this.trace(`${this.host}: uploading helper ${hash}`);
    this.channel.input.write(encodeFrame(Kind.upload, 0, archive));
    this.#uploaded = true;
  }
}
