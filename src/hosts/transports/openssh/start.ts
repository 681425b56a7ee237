import { spawn } from "node:child_process";
import type { MooringError } from "../../../core/errors.js";
import type { Login } from "../../login.js";
import { START_COMMAND } from "../../wire/greeting.js";
import { type Channel, Tail } from "../channel.js";
import { childChannel } from "../child.js";
import { destination, type SshConfig } from "../ssh-config.js";
import { serveAskpass } from "./askpass.js";

/** What ssh exits with when it failed itself. */
const SSH_FAILED = 255;

/** Turns off what is meant for interactive logins. VERBOSE makes ssh show banners, and say when it is in. */
const ALWAYS = [
  "ClearAllForwardings=yes",
  "PermitLocalCommand=no",
  "Tunnel=no",
  "VisualHostKey=no",
  "LogLevel=VERBOSE",
];
/** The same, for directives that older releases would reject. */
const IF_KNOWN = ["RemoteCommand=none", "SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no"];

/** Whether the user has told ssh to take its answers from a program of theirs. */
export function hasOwnAskpass({ SSH_ASKPASS, SSH_ASKPASS_REQUIRE, DISPLAY } = process.env): boolean {
  return Boolean(SSH_ASKPASS && (SSH_ASKPASS_REQUIRE === "force" || (SSH_ASKPASS_REQUIRE === "prefer" && DISPLAY)));
}

export function startOpenSsh(login: Login, config: SshConfig, { offerKeys }: { offerKeys: boolean }): Channel {
  login.signal.throwIfAborted();
  const { mayPrompt } = login.options;
  const settings = [
    ...ALWAYS,
    ...IF_KNOWN.filter((setting) => config.has(setting.replace(/=.*/, "").toLowerCase())),
    // An ssh that the client has let go of must end by itself if the network is gone.
    ...(config.get("serveraliveinterval")?.[0] === "0" ? ["ServerAliveInterval=30"] : []),
    ...(offerKeys ? [] : ["PubkeyAuthentication=no"]),
    ...(mayPrompt ? [] : ["NumberOfPasswordPrompts=1"]),
  ];
  const env = { ...process.env, ...(hasOwnAskpass() ? {} : serveAskpass(login)) };
  const args = ["-T", ...settings.flatMap((setting) => ["-o", setting]), ...destination(login), START_COMMAND];
  // Without a controlling terminal, neither a jump host's ssh nor a proxy command can prompt behind our back.
  const child = spawn("ssh", args, { env, detached: !mayPrompt });
  const log = new SshLog(login);
  child.stderr?.on("data", (chunk: Buffer) => log.add(chunk));
  child.stdout?.once("data", () => log.mute());
  const kill = (): void => {
    if (mayPrompt || !child.pid || child.exitCode !== null || child.signalCode !== null) child.kill();
    else process.kill(-child.pid);
  };
  return childChannel(
    child,
    (outcome) => {
      if (outcome instanceof Error) return { errors: "", failure: login.unreachable(outcome.message) };
      const sshFailed = outcome === SSH_FAILED || outcome === null;
      return { errors: log.lastLines(), failure: sshFailed ? log.failure() : undefined };
    },
    kill,
  );
}

/** ssh's stderr: its own messages and the server's banner, then whatever the host's shell prints. */
class SshLog {
  readonly #tail = new Tail();
  #unfinished = "";
  #muted = false;

  constructor(private readonly login: Login) {}

  add(chunk: Buffer): void {
    const lines = (this.#unfinished + chunk).split("\n");
    this.#unfinished = (lines.pop() ?? "").slice(-4000);
    for (const line of lines) {
      if (/^Authenticated to /.test(line)) {
        this.mute();
        this.login.awaitShell();
      } else if (!/^(Transferred:|Bytes per second:|Authenticated (using|with) )/.test(line)) {
        this.#tail.add(`${line}\n`);
        // ssh's own warnings hold links too, and ask nothing of anybody.
        if (!this.#muted && !/openssh\.(com|org)/.test(line)) this.login.hear(line);
      }
    }
  }

  /** What follows comes from the host's shell, and is no banner. */
  mute(): void {
    this.#muted = true;
  }

  lastLines(): string {
    this.#tail.add(this.#unfinished);
    this.#unfinished = "";
    return this.#tail.lastLines();
  }

  failure(): MooringError {
    const why = this.lastLines().replace(/^ssh: /, "") || "ssh ended without a word.";
    const { text } = this.#tail;
    if (/REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/.test(text)) return this.login.keyChanged();
    const refused = /Permission denied \(|Too many authentication failures|Host key verification failed/.exec(text);
    if (!refused) return this.login.unreachable(why);
    return this.login.needsLogin(
      refused[0].startsWith("Host key") ? "its host key is not trusted." : "it refused the login.",
    );
  }
}
