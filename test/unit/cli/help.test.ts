import { expect, test } from "vitest";
import { complete } from "../../../src/cli/completion/complete.js";
import { buildProgram } from "../../../src/cli/program.js";
import { COMMAND_NAMES, EVERYDAY_COMMANDS } from "../../../src/cli/startup/command-names.js";

/** The commands that the help lists, and the whole text. */
async function helpFor(...args: string[]) {
  const program = await buildProgram(args.find((arg) => !arg.startsWith("-")));
  let text = "";
  const writeOut = (part: string): void => {
    text += part;
  };
  for (const command of [program, ...program.commands]) command.configureOutput({ writeOut });
  await expect(program.parseAsync(args, { from: "user" })).rejects.toMatchObject({ exitCode: 0 });
  return { text, listed: [...text.matchAll(/^ {2}(?!mooring |help )([a-z-]+)(?<! {2}-.*)/gm)].map(([, name]) => name) };
}

test("--help lists the everyday commands, and says how to see the rest", async () => {
  const { text, listed } = await helpFor("--help");
  expect(listed).toEqual(COMMAND_NAMES.filter((name) => EVERYDAY_COMMANDS.includes(name)));
  expect(text).toContain(`For ${COMMAND_NAMES.length - listed.length} more commands: mooring --help --all`);
});

test.each(["--help --all", "--all -h", "help --all"])("%s lists every command", async (line) => {
  expect((await helpFor(...line.split(" "))).listed).toEqual(COMMAND_NAMES);
});

test("the board's help leaves its plumbing to --all", async () => {
  const plumbing = ["session", "report", "acknowledge", "token"];
  const short = await helpFor("board", "--help");
  expect(short.listed.filter((name = "") => ["claim", ...plumbing].includes(name))).toEqual(["claim"]);
  expect(short.text).toContain("more commands: mooring board --help --all");
  expect((await helpFor("board", "--help", "--all")).listed).toEqual(expect.arrayContaining(plumbing));
});

test.each([
  ["attach", "resume"],
  ["list", "ls"],
  ["kill", "stop"],
])("%s loads only %s", async (word, name) => {
  const { commands } = await buildProgram(word);
  expect(commands.map((command) => [command.name(), command.alias()])).toEqual([[name, word]]);
});

test("completion and suggestions still know what the help leaves out", async () => {
  const program = await buildProgram();
  const completed = (line: string) => complete(program, "bash", line, async (word) => [{ word, description: "" }]);
  expect([await completed("mooring hando"), await completed("mooring board ack")]).toEqual(["handoff", "acknowledge"]);
  expect(await completed("mooring attach ")).toBe("thread");
  await expect(program.parseAsync(["handof"], { from: "user" })).rejects.toThrow("Did you mean handoff?");
  await expect(program.parseAsync(["board", "tokn"], { from: "user" })).rejects.toThrow("Did you mean token?");
});
