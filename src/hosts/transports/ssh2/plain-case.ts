import type { Algorithms } from "ssh2";
import { matchesPattern, type SshConfig } from "../ssh-config.js";
import { findUnplainDirective } from "./directives.js";
import { findIdentities, type Identity } from "./identities.js";
import { findKnownKeys, type KnownKey } from "./known-hosts.js";
import { NotPlain } from "./not-plain.js";
import { readUserFile } from "./user-files.js";

// Each of these runs in Node's native crypto, and none is open to the Terrapin attack.
const KEX = ["curve25519-sha256", "curve25519-sha256@libssh.org", "ecdh-sha2-nistp256"] as const;
const CIPHERS = ["aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes128-ctr", "aes256-ctr"] as const;
const MACS = ["hmac-sha2-256-etm@openssh.com", "hmac-sha2-512-etm@openssh.com", "hmac-sha2-256"] as const;
const HOST_KEYS = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
] as const;

/** All that ssh2 needs to log in as OpenSSH would. */
export interface PlainLogin {
  hostname: string;
  port: number;
  family: 0 | 4 | 6;
  user: string;
  hostKeys: Buffer[];
  keys: Identity[];
  algorithms: Algorithms;
  env: Record<string, string>;
  gssapi: boolean;
}

/** Throws `NotPlain` unless the host key is known, the keys need no prompt, and ssh2 lacks no directive. */
export async function planPlainLogin(config: SshConfig): Promise<PlainLogin> {
  const directive = findUnplainDirective(config);
  if (directive) throw new NotPlain(`its configuration sets ${directive}`);
  const value = (name: string): string => config.get(name)?.[0] ?? "";
  const allowed = <Name extends string>(name: string, ours: readonly Name[]): Name[] => {
    const common = ours.filter((one) => value(name).split(",").includes(one));
    if (!common.length) throw new NotPlain(`ssh2 has none of its ${name}`);
    return common;
  };
  const [hostname, port] = [value("hostname"), Number(value("port"))];
  const known = knownKeys(config, value("hostkeyalias") || (port === 22 ? hostname : `[${hostname}]:${port}`));
  const usable = HOST_KEYS.filter((name) => known.some(({ type }) => type === name.replace(/^rsa-.*/, "ssh-rsa")));
  const algorithms = {
    kex: allowed("kexalgorithms", KEX),
    cipher: allowed("ciphers", CIPHERS),
    hmac: allowed("macs", MACS),
    serverHostKey: allowed("hostkeyalgorithms", usable),
  };
  const keys = await findIdentities(config);
  if (!keys.length) throw new NotPlain("there is no key to offer");
  const signatures = (value("pubkeyacceptedalgorithms") || value("pubkeyacceptedkeytypes")).split(",");
  for (const { key } of keys) {
    const isPlain =
      signatures.includes(signatureOf(key.type)) && !(key.type === "ssh-rsa" && signatures.includes(key.type));
    if (!isPlain) throw new NotPlain(`its configuration changes how ${key.type} keys sign`);
  }
  return {
    hostname,
    port,
    family: value("addressfamily") === "inet" ? 4 : value("addressfamily") === "inet6" ? 6 : 0,
    user: value("user"),
    hostKeys: known.map(({ blob }) => blob),
    keys,
    algorithms,
    env: sentVariables(config),
    gssapi: value("gssapiauthentication") === "yes",
  };
}

/** The one signature algorithm that a key is offered with. */
export function signatureOf(keyType: string): string {
  return keyType === "ssh-rsa" ? "rsa-sha2-256" : keyType;
}

function knownKeys(config: SshConfig, name: string): KnownKey[] {
  const known = ["userknownhostsfile", "globalknownhostsfile"]
    .flatMap((directive) => config.get(directive)?.[0]?.split(" ") ?? [])
    .flatMap((path) => (path === "none" ? [] : findKnownKeys(readUserFile(path)?.text ?? "", name.toLowerCase())));
  const marked = known.find(({ marker }) => marker);
  if (marked) throw new NotPlain(`known_hosts has a ${marked.marker} line for it`);
  if (!known.length) throw new NotPlain("its host key is not known yet");
  return known;
}

function sentVariables(config: SshConfig): Record<string, string> {
  const patterns = config.get("sendenv") ?? [];
  const sent = Object.entries(process.env).filter(([name]) => patterns.some((one) => matchesPattern(name, one)));
  const set = (config.get("setenv") ?? []).map((pair) => pair.split(/=(.*)/s, 2));
  return Object.fromEntries([...sent, ...set]);
}
