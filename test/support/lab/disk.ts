import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GUEST_CHECKOUT } from "./paths.js";

export interface Account {
  user: string;
  uid: number;
  home: string;
  shell: string;
}

export interface KeyPair {
  privateKey: string;
  publicKey: string;
}

/** Writes a file of the real machine, with the folders above it. */
export function put(path: string, content: string, mode = 0o644): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  writeFileSync(path, content, { mode });
}

export function makeKey(path: string): KeyPair {
  mkdirSync(dirname(path), { recursive: true });
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path]);
  return { privateKey: readFileSync(path, "utf8"), publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}

/** The real machine's system accounts, which Debian's servers need, and none of its people. */
function systemEntries(file: string, account: Account): string[] {
  return readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => {
      const [name, , id] = line.split(":");
      return (Number(id) < 1000 || Number(id) === 65534) && name !== account.user && Number(id) !== account.uid;
    });
}

/** Lays out what guest/boot.sh mounts: `etc` and `usr` over the real ones, `local` as /usr/local, `root` as the rest. */
export function formatDisk(disk: string, name: string, account: Account, homeFiles: Record<string, string>): void {
  const { user, uid, home, shell } = account;
  const lines = (entries: string[]) => `${entries.join("\n")}\n`;
  const users = [...systemEntries("/etc/passwd", account), `${user}:x:${uid}:${uid}::${home}:${shell}`];
  put(join(disk, "etc/passwd"), lines(users));
  put(join(disk, "etc/shadow"), lines(users.map((entry) => `${entry.split(":")[0]}:*:20000:0:99999:7:::`)), 0o600);
  put(join(disk, "etc/group"), lines([...systemEntries("/etc/group", account), `${user}:x:${uid}:`]));
  put(join(disk, "etc/hostname"), `${name}\n`);
  put(join(disk, "etc/machine-id"), `${randomBytes(16).toString("hex")}\n`);
  put(join(disk, "etc/gitconfig"), `[user]\nname = ${user}\nemail = ${user}@${name}.test\n`);
  put(join(disk, "etc/ssh/ssh_config"), "");
  for (const emptied of ["hosts", "resolv.conf", "environment"]) put(join(disk, "etc", emptied), "");
  put(join(disk, "local/bin/node"), "");
  put(join(disk, "local/bin/mooring"), `#!/bin/sh\nexec node ${GUEST_CHECKOUT}/dist/mooring.cjs "$@"\n`, 0o755);

  const homeOnDisk = join(disk, "root", home);
  mkdirSync(join(homeOnDisk, ".ssh"), { recursive: true });
  for (const [path, content] of Object.entries(homeFiles)) put(join(homeOnDisk, path), content, 0o600);
  execFileSync("chown", ["-R", `${uid}:${uid}`, homeOnDisk]);
}
