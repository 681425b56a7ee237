import { randomUUID } from "node:crypto";
import { type Host, installed, type Machine } from "../../support/lab/index.js";

export interface Saved {
  id: string;
  transcript: string;
  text: string;
}

/** Writes a Claude thread of one prompt, padded with `extraBytes`. */
export async function save(host: Host, directory = "app", extraBytes = 0): Promise<Saved> {
  const [id, cwd] = [randomUUID(), host.path(directory)];
  const common = { sessionId: id, cwd, timestamp: new Date().toISOString() };
  const records = [
    { ...common, type: "user", uuid: "a", parentUuid: null, message: { role: "user", content: "MARK_saved" } },
    { type: "padding", text: "x".repeat(extraBytes) },
  ];
  const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
  const transcript = host.path(".claude/projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"), `${id}.jsonl`);
  await host.write(transcript, text);
  return { id, transcript, text };
}

/** The text of each transcript of that id in the host's store. */
export async function copies(host: Host, id: string): Promise<string[]> {
  const { stdout } = await host.run(["find", ".claude", "-name", `${id}.jsonl`]);
  return Promise.all(
    stdout
      .split("\n")
      .filter(Boolean)
      .map((path) => host.read(path)),
  );
}

/** A checkout with a commit that its origin lacks, a changed file, a new one and an ignored one. */
export async function makeCheckout(host: Machine, directory: string): Promise<void> {
  await host.must(["mkdir", "-p", `${directory}/src`]);
  const script = `git init -qb feat/x; git remote add origin https://dev:secret@git.test/app.git
    echo one >src/a; echo ignored >.gitignore; git add .; git commit -qm unpushed
    echo two >>src/a; echo new >"src/b é"; echo local >ignored`;
  await host.must(script, { cwd: directory });
}

/** Every name, byte and time under a folder, but for the times of git's objects, which it renews as it reads them. */
export function fingerprint(host: Machine, directory: string): Promise<string> {
  return host.must(
    "find . -path ./.git/objects -prune -o -printf '%p %s %T@\\n' | sort; find . -type f -exec sha256sum {} + | sort",
    {
      cwd: directory,
    },
  );
}

export const DESCRIBE_CHECKOUT = "git log --format=%s; git branch --show-current; git status --porcelain -z; cat src/a";

/** Sets real git-lfs up for a machine's user. */
export async function useLfs(machine: Machine): Promise<void> {
  await installed("git-lfs");
  await machine.must("git lfs install --skip-repo");
}

/**
 * A checkout with no remote. `kept.bin` is committed in LFS, `é new.bin` is not committed, and the content of
 * `lost.bin` is nowhere. The submodule `lib` has an uncommitted change.
 */
export async function makeRichCheckout(machine: Machine, directory: string): Promise<string> {
  await machine.must(`git init -qb main ${directory}-lib; cd ${directory}-lib; echo lib >code; git add .; git commit -qm Lib
    cd; git init -qb main ${directory}; cd ${directory}
    git lfs track '*.bin'; echo kept >kept.bin
    echo ${directory} | git lfs pointer --file /dev/stdin >lost.bin
    git -c protocol.file.allow=always submodule add -q ../${directory}-lib lib
    git add .; git commit -qm ${directory}
    echo new >'é new.bin'; echo changed >>lib/code`);
  return machine.path(directory);
}
