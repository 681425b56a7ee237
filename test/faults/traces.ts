// Reads what the stand-ins wrote, straight from the machines' disks.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Evidence } from "./checker.js";
import { type Fleet, JOURNAL } from "./fleet.js";
import { inside } from "./package-copy.js";
import { PLACES, SANDBOX } from "./plan.js";

export function readTraces({ hosts, engine }: Fleet): Pick<Evidence, "journal" | "transcripts"> {
  const places = PLACES.map(({ host, sandbox }) => {
    const home = inside(hosts[host], sandbox ? engine.folder(SANDBOX, "home") : hosts[host].home);
    const journal = sandbox ? join(home, "stand-in.journal") : inside(hosts[host], JOURNAL);
    return { name: sandbox ?? host, journal, projects: join(home, ".claude/projects") };
  });
  return {
    journal: places.flatMap(({ journal }) => readLines(journal)),
    transcripts: places.flatMap(({ name, projects }) =>
      (existsSync(projects) ? readdirSync(projects, { recursive: true, encoding: "utf8" }) : [])
        .filter((path) => path.endsWith(".jsonl"))
        .map((path) => ({
          thread: basename(path, ".jsonl"),
          path: `${name}:${path}`,
          prompts: readLines(join(projects, path))
            .filter(({ type }) => type === "user")
            .map(({ uuid, message }) => ({ uuid, text: message.content })),
        })),
    ),
  };
}

/** A line that was cut short counts as never written. */
function readLines(path: string) {
  return (existsSync(path) ? readFileSync(path, "utf8") : "").split("\n").flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  });
}
