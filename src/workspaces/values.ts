// The scripts of `docker/work/` answer in lines of "KEY VALUE".
import { readText, runScript, type Workspace } from "./workspace.js";

/** Gives all the values of a key. */
type Values = (key: string) => string[];

export function parseValues(text: string): Values {
  const lines = text.split("\n");
  return (key) => lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
}

export async function readValues(workspace: Workspace, script: string, args: string[]): Promise<Values> {
  return parseValues(await readText(runScript(workspace, script, args)));
}
