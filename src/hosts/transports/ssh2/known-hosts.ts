import { createHmac } from "node:crypto";
import { matchesPattern } from "../ssh-config.js";

export interface KnownKey {
  /** `@revoked` or `@cert-authority`. */
  marker: string | undefined;
  type: string;
  blob: Buffer;
}

/** The entries of a `known_hosts` file that apply to `name`, which is `host` or `[host]:port`. */
export function findKnownKeys(text: string, name: string): KnownKey[] {
  return text.split("\n").flatMap((line) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith("@") ? fields.shift() : undefined;
    const [hosts, type, key] = fields;
    if (!hosts || !type || !key || hosts.startsWith("#") || !applies(hosts, name)) return [];
    return [{ marker, type, blob: Buffer.from(key, "base64") }];
  });
}

function applies(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [salt = "", hash] = hosts.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  }
  const matching = hosts
    .toLowerCase()
    .split(",")
    .filter((pattern) => matchesPattern(name, pattern.replace(/^!/, "")));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith("!"));
}
