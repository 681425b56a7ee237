import { execFile } from "node:child_process";
import { MooringError } from "../../core/errors.js";
import type { Login } from "../login.js";
import { Tail } from "./channel.js";

/** What `ssh -G` prints: each directive in lower case, with its values. */
export type SshConfig = Map<string, string[]>;

export function parseSshConfig(text: string): SshConfig {
  const config: SshConfig = new Map();
  for (const [, name = "", value = ""] of text.matchAll(/^(\S+) ?(.*)$/gm)) {
    const key = name.toLowerCase();
    config.set(key, [...(config.get(key) ?? []), value]);
  }
  return config;
}

/** The arguments that select the user's configuration and the host. */
export function destination({ host, options }: Login): string[] {
  return [...(options.sshConfig ? ["-F", options.sshConfig] : []), "--", host];
}

export function resolveSshConfig(login: Login): Promise<SshConfig> {
  return new Promise((resolve, reject) => {
    const args = ["-G", "-T", ...destination(login)];
    const child = execFile("ssh", args, { signal: login.signal }, (error, stdout, stderr) =>
      error ? reject(explain(login, error, stderr)) : resolve(parseSshConfig(stdout)),
    );
    child.stdin?.destroy();
  });
}

let stockExchanges: Promise<string | undefined> | undefined;

/** The key exchanges that this `ssh` offers when no configuration says anything. */
export function readStockExchanges(): Promise<string | undefined> {
  stockExchanges ??= new Promise((resolve) => {
    const child = execFile("ssh", ["-G", "-T", "-F", "/dev/null", "localhost"], (_error, stdout) =>
      resolve(parseSshConfig(stdout).get("kexalgorithms")?.[0]),
    );
    child.stdin?.destroy();
  });
  return stockExchanges;
}

/** Whether the configuration itself, and not just OpenSSH's default, puts a post-quantum key exchange first. */
export function asksForPostQuantum(config: SshConfig, stock: string): boolean {
  const exchanges = config.get("kexalgorithms")?.[0] ?? "";
  return exchanges !== stock && /^(sntrup|mlkem)/.test(exchanges);
}

function explain(login: Login, error: Error & { code?: unknown }, stderr: string): MooringError {
  if (error.code === "ENOENT") {
    return new MooringError("bad_config", `Reaching ${login.host} needs the ssh command.`, "Install OpenSSH's client.");
  }
  const errors = new Tail();
  errors.add(stderr);
  const why = errors.lastLines();
  if (!why || /could not resolve/i.test(why)) return login.unreachable(why || error.message);
  const code = /invalid characters|usage: ssh/.test(stderr) ? "bad_usage" : "bad_config";
  return new MooringError(code, `ssh cannot be set up for ${login.host}: ${why}`, login.retryHint);
}

/** Whether `name` matches a pattern of OpenSSH's, in which `*` and `?` are wildcards. */
export function matchesPattern(name: string, pattern: string): boolean {
  if (!/[*?]/.test(pattern)) return name === pattern;
  const source = pattern.replace(/[^\w*?]/g, "\\$&").replaceAll("?", ".");
  return new RegExp(`^${source.replace(/\*+/g, ".*")}$`).test(name);
}
