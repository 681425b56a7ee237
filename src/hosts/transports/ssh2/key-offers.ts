import type { AnyAuthMethod, BaseAgent, ParsedKey, SignCallback } from "ssh2";
import type { Login } from "../../login.js";
import type { Identity } from "./identities.js";
import * as ssh2 from "./library.js";
import { NotPlain } from "./not-plain.js";
import { type PlainLogin, signatureOf } from "./plain-case.js";

const PROMPTED = ["password", "keyboard-interactive"];

/** The steps of ssh2's authentication: `none`, as OpenSSH does, then each key once. */
export class KeyOffers {
  readonly #left: Identity[];
  #begun = false;
  #methods: string[] = [];
  #accepted = false;

  constructor(
    private readonly login: Login,
    private readonly plan: PlainLogin,
  ) {
    this.#left = [...plan.keys];
  }

  /** Whether the host has seen an attempt to log in. */
  get begun(): boolean {
    return this.#begun;
  }

  /** The next attempt, given the methods that the server named, or why there is none. */
  next(methods: string[] | null): AnyAuthMethod | Error {
    const username = this.plan.user;
    if (!this.#begun) {
      this.#begun = true;
      return { type: "none", username };
    }
    this.#methods = methods ?? [];
    if (this.#accepted) return new NotPlain("it wants a second factor");
    if (this.plan.gssapi && this.#methods.includes("gssapi-with-mic")) return new NotPlain("it offers GSSAPI");
    if (!this.#methods.includes("publickey")) return new NotPlain("it does not start with a key");
    const identity = this.#left.shift();
    return identity ? { type: "agent", username, agent: this.#agentFor(identity) } : this.#refusal();
  }

  /** The failure once no key has worked. */
  #refusal(): Error {
    if (!this.#methods.some((method) => PROMPTED.includes(method)))
      return this.login.needsLogin("it refused every key.");
    return new NotPlain("it refused every key, and asks for a password", { offerKeys: false, needsPerson: true });
  }

  /**
   * Every key goes through an agent of its own. That shows when the server has accepted one, and keeps ssh2 from
   * offering an RSA key three times, each of which counts against MaxAuthTries.
   */
  #agentFor({ key, agent }: Identity): BaseAgent {
    const offered: ParsedKey = Object.create(key, { type: { value: signatureOf(key.type) } });
    const hash = key.type === "ssh-rsa" ? "sha256" : undefined;
    const sign = (_key: unknown, data: Buffer, _options: unknown, done: SignCallback): void => {
      this.#accepted = true;
      if (!agent) {
        const signature: Buffer | Error = key.sign(data, hash);
        if (signature instanceof Error) done(signature);
        else done(null, signature);
        return;
      }
      this.login.awaitPerson("the agent did not sign in time.");
      new ssh2.OpenSSHAgent(agent).sign(key, data, { hash }, (error, signature) => {
        this.login.awaitHost();
        done(error, signature);
      });
    };
    const getIdentities = (done: (error: undefined, keys: ParsedKey[]) => void): void => done(undefined, [offered]);
    return Object.assign(Object.create(ssh2.BaseAgent.prototype), { getIdentities, sign });
  }
}
