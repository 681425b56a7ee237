import { execFile } from "node:child_process";
import { normaliseRemote } from "../core/repository.js";
import type { Operation } from "./operations/operation.js";
import { type Board, operations } from "./operations/table.js";

/** The repository of the checkout that this process is in: its `origin`, or else its first remote. */
async function currentRepository(): Promise<string | undefined> {
  const listed = await new Promise<string>((resolve) => {
    execFile("git", ["config", "--local", "--get-regexp", "^remote\\..*\\.url$"], (_, stdout) => resolve(stdout));
  });
  const remote = /^remote\.origin\.url (.+)$/m.exec(listed) ?? /^\S+ (.+)$/m.exec(listed);
  return normaliseRemote(remote?.[1] ?? "") ?? undefined;
}

/** A board on which a call that names no repository, and no session that would tell it, means the current one. */
export function inCurrentRepository(board: Board, { lists }: { lists: boolean }): Board {
  return {
    async call(name, input) {
      const { input: schema, aboutItem, method, notATool }: Operation = operations[name];
      const applies = "repository" in schema.shape && !notATool && (lists || aboutItem || method !== "GET");
      const told = Object.entries(input).some(([key, value]) => /^(repository|session|parent)$/.test(key) && value);
      return board.call(name, applies && !told ? { ...input, repository: await currentRepository() } : input);
    },
  };
}
