import { connect } from "node:net";
import type { ParsedKey } from "ssh2";
import type { SshConfig } from "../ssh-config.js";
import { parseKey } from "./library.js";
import { NotPlain } from "./not-plain.js";
import { expandPath, readUserFile } from "./user-files.js";

const REQUEST_IDENTITIES = Buffer.from([0, 0, 0, 1, 11]);
const IDENTITIES_ANSWER = 12;

export interface Identity {
  key: ParsedKey;
  /** The socket of the agent that signs for it. Without one, `key` is a private key. */
  agent?: string;
}

/** The keys that OpenSSH would offer, in its order: files that the agent holds, its other keys, the other files. */
export async function findIdentities(config: SshConfig): Promise<Identity[]> {
  const agent = agentSocket(config);
  const held = agent ? await listAgent(agent) : [];
  const named: Buffer[] = [];
  const files: Identity[] = [];
  for (const path of config.get("identityfile") ?? []) {
    if (readUserFile(`${path}-cert.pub`)) throw new NotPlain(`${path} has a certificate`);
    const file = readUserFile(path);
    const listed = readUserFile(`${path}.pub`)?.text;
    if (!file && !listed) continue;
    const key = file && parse(file.text);
    const blob = (key ?? (listed ? parse(listed) : undefined))?.getPublicSSH();
    if (blob && held.some((one) => one.equals(blob))) named.push(blob);
    else if (key?.isPrivateKey() && file?.isPrivate) files.push({ key });
    else throw new NotPlain(`${path} is not an unencrypted private key`);
  }
  const isNamed = (blob: Buffer): boolean => named.some((one) => one.equals(blob));
  const others = config.get("identitiesonly")?.[0] === "yes" ? [] : held.filter((blob) => !isNamed(blob));
  const fromAgent = [...held.filter(isNamed), ...others].map((blob) => {
    const key = parse(blob);
    if (!key) throw new NotPlain("the agent holds a certificate or a hardware key");
    return { key, agent };
  });
  return [...fromAgent, ...files];
}

function parse(data: string | Buffer): ParsedKey | undefined {
  try {
    const [key] = [parseKey(data)].flat();
    return key instanceof Error || !/^(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+)$/.test(key?.type ?? "")
      ? undefined
      : key;
  } catch {
    return undefined;
  }
}

function agentSocket(config: SshConfig): string | undefined {
  const [value = "SSH_AUTH_SOCK"] = config.get("identityagent") ?? [];
  if (value === "SSH_AUTH_SOCK") return process.env.SSH_AUTH_SOCK;
  return value === "none" ? undefined : expandPath(value);
}

/** Every public key in an agent. ssh2's own listing leaves out, without a word, those that it cannot use. */
function listAgent(path: string): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    let answer = Buffer.alloc(0);
    const socket = connect(path).unref();
    socket.write(REQUEST_IDENTITIES);
    socket.on("error", () => {}).on("close", () => resolve([]));
    socket.on("data", (chunk) => {
      answer = Buffer.concat([answer, chunk]);
      if (answer.length < 4 || answer.length < 4 + answer.readUInt32BE()) return;
      try {
        resolve(answer[4] === IDENTITIES_ANSWER ? readKeys(answer.subarray(9)) : []);
      } catch {
        reject(new NotPlain("the agent's answer is malformed"));
      }
      socket.destroy();
    });
  });
}

/** Keys and their comments alternate, each after its length. */
function readKeys(bytes: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += 4 + bytes.readUInt32BE(at)) {
    fields.push(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at)));
  }
  return fields.filter((_, index) => index % 2 === 0);
}
