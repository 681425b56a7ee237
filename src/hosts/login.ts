import { MooringError } from "../core/errors.js";
import { plainText, shellWord } from "../core/text.js";
import type { LinkOptions } from "./link.js";

/** How long a person has to follow a link in a banner or to unlock a key. sshd gives a login as long. */
const PERSON_MS = 120_000;
/** Once the host has let us in, its rc files get this many connect timeouts. */
const SHELL_TIMEOUTS = 3;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The time limit on one login, and what the host says to the user meanwhile. `signal` aborts when it is given up. */
export class Login {
  readonly #stop = new AbortController();
  readonly signal = this.#stop.signal;
  readonly #cancel = (): void => this.fail(this.options.signal?.reason);
  readonly #cleanUps: (() => void)[] = [];
  #timer: NodeJS.Timeout | undefined;
  #unshown = "";
  #linkShown = false;
  #over = false;

  constructor(
    readonly host: string,
    readonly options: LinkOptions,
  ) {
    options.signal?.addEventListener("abort", this.#cancel);
    this.awaitHost();
  }

  /** The hint for a login that failed. */
  get retryHint(): string {
    const { sshConfig, command } = this.options;
    if (command) return `Try: ${command.map(shellWord).join(" ")} true`;
    return `Try: ssh ${sshConfig ? `-F ${shellWord(sshConfig)} ` : ""}${shellWord(this.host)} true`;
  }

  unreachable(why: string): MooringError {
    return new MooringError("unreachable", `Cannot reach ${this.host}: ${why}`, this.retryHint);
  }

  needsLogin(why: string): MooringError {
    return new MooringError("needs_login", `${this.host} needs login: ${why}`, this.retryHint);
  }

  keyChanged(): MooringError {
    return new MooringError(
      "host_key_changed",
      `The host key of ${this.host} has changed or is revoked, so nothing was sent to it.`,
      `If the machine was rebuilt, ssh names the old key to remove. ${this.retryHint}`,
    );
  }

  trace(line: string): void {
    this.options.trace(`${this.host}: ${line}`);
  }

  awaitHost(): void {
    if (this.#linkShown) this.awaitPerson("the link in its banner was not followed in time.");
    else this.#limit(this.options.connectTimeoutMs, (time) => this.unreachable(`no answer within ${time}.`));
  }

  awaitPerson(why: string): void {
    this.#limit(Math.max(PERSON_MS, this.options.connectTimeoutMs), () => this.needsLogin(why));
  }

  awaitShell(): void {
    const hint = "Look at what its rc files run, or raise --connect-timeout.";
    this.#limit(
      this.options.connectTimeoutMs * SHELL_TIMEOUTS,
      (time) => new MooringError("unreachable", `The login shell on ${this.host} did not start within ${time}.`, hint),
    );
  }

  /** Stops the clock, until the next `await…`. */
  pause(): void {
    clearTimeout(this.#timer);
  }

  /** A banner is shown if it holds a link or a prompt follows it. Legal notices would bury every listing. */
  hear(banner: string): void {
    const text = plainText(banner.slice(0, 4000)).trimEnd();
    if (!text) return;
    this.#unshown = `${this.#unshown}${text}\n`.slice(-4000);
    if (!this.#linkShown && /https?:\/\//.test(text)) {
      this.#linkShown = true;
      this.awaitHost();
    }
    if (this.#linkShown) this.showBanner();
    else this.trace(text);
  }

  showBanner(): void {
    for (const line of this.#unshown.split("\n")) if (line) this.options.notify(`${this.host}: ${line}`);
    this.#unshown = "";
  }

  fail(reason: unknown): void {
    if (!this.#over) this.#stop.abort(reason);
    this.finish();
  }

  /** Runs `cleanUp` if the login is given up, or has been. */
  onFailure(cleanUp: () => void): void {
    if (this.signal.aborted) cleanUp();
    else this.signal.addEventListener("abort", cleanUp);
  }

  /** Runs `cleanUp` when the login is over, however it went. */
  onFinish(cleanUp: () => void): void {
    this.#cleanUps.push(cleanUp);
  }

  finish(): void {
    this.#over = true;
    for (const cleanUp of this.#cleanUps.splice(0)) cleanUp();
    this.pause();
    this.options.signal?.removeEventListener("abort", this.#cancel);
  }

  #limit(ms: number, failure: (time: string) => MooringError): void {
    this.pause();
    if (!this.#over) this.#timer = setTimeout(() => this.fail(failure(`${ms / 1000} s`)), Math.min(ms, MAX_TIMER_MS));
  }
}
