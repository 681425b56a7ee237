import { text as readAll } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { inCurrentRepository } from "../../board/current-repository.js";
import { type Field, fieldsOf, fromText, type JsonSchema, type Operation } from "../../board/operations/operation.js";
import { type Input, type OperationName, operationList, type Result } from "../../board/operations/table.js";
import { LIMITS } from "../../board/operations/values.js";
import { parseDurationMs } from "../../core/duration.js";
import { MooringError } from "../../core/errors.js";
import { plainText } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { renderers } from "./render.js";

const GROUPS: Record<string, string> = {
  session: "start, change, end or show one session",
  token: "make, list and revoke bearer tokens",
};

/** Gives `board` a subcommand for each operation of the table. */
export function defineOperations(board: Command): void {
  for (const [name, operation] of operationList) {
    if (operation.command === null) continue;
    const words = operation.command.split(" ");
    const [first = "", second] = words.filter((word) => /^\w/.test(word));
    const command = (second ? group(board, first) : board).command(second ?? first).description(operation.summary);
    const sources = new Map<Field, () => string | string[] | boolean | undefined>();
    const fields = fieldsOf(operation);
    for (const [index, word] of words.filter((one) => /^\W/.test(one)).entries()) {
      const field = fields.find((one) => one.name === word.slice(1, -1)) as Field;
      command.argument(kebab(word), describe(field));
      sources.set(field, () => command.processedArgs[index]);
    }
    for (const field of fields.filter((one) => !sources.has(one))) {
      const option = toOption(field);
      command.addOption(option);
      sources.set(field, () => command.getOptionValue(option.attributeName()));
    }
    if (isList(operation)) command.addOption(new Option("--all-repos", "across all repositories").conflicts("repo"));
    command.action(
      action(async (context) => {
        const input: Record<string, unknown> = {};
        for (const [field, source] of sources) {
          const given = source();
          if (given !== undefined) input[field.name] = await toValue(field, given);
        }
        await perform(context, command, name, input as Input<OperationName>);
      }),
    );
  }
}

async function perform<Name extends OperationName>(
  { api, out }: Context,
  command: Command,
  name: Name,
  input: Input<Name>,
): Promise<void> {
  const { database, allRepos } = command.optsWithGlobals<{ database?: string; allRepos?: boolean }>();
  const result: Result<Name> = await api.board.use({ database }, (board) =>
    (allRepos ? board : inCurrentRepository(board, { lists: true })).call(name, input),
  );
  let notes: string[] = [];
  out.result(result, () => {
    const rendered = renderers[name]?.(result) ?? "";
    notes = typeof rendered === "string" ? [] : [rendered.note];
    return plainText(typeof rendered === "string" ? rendered : (rendered.text ?? ""));
  });
  if (!out.json && "next" in result && result.next) {
    notes.push(`There are more: add --${name === "list_entries" ? "after" : "before"} ${result.next}`);
  }
  for (const note of notes) out.note(note);
}

function group(board: Command, name: string): Command {
  return board.commands.find((one) => one.name() === name) ?? board.command(name).description(GROUPS[name] ?? "");
}

function isList({ method, aboutItem, input }: Operation): boolean {
  return method === "GET" && !aboutItem && "repository" in input.shape;
}

function kebab(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

function describe({ schema }: Field): string {
  const text = schema.description ?? schema.anyOf?.[0]?.description ?? "";
  return schema.default === undefined || Array.isArray(schema.default) ? text : `${text} (default: ${schema.default})`;
}

function takesJson({ schema }: Field): boolean {
  return (schema.items as JsonSchema | undefined)?.type === "object";
}

function toOption(field: Field): Option {
  const { name, schema, required } = field;
  if (name === "repository") return new Option("--repo <remote>", describe(field));
  if (name === "minutes") return new Option("--for <duration>", "how long it lasts, up to 4h (default: 30m)");
  if (takesJson(field)) return new Option(`--${name} <json>`, `${describe(field)}: a JSON array, or - for stdin`);
  const value = { boolean: "", integer: " <n>", array: " <value...>" }[String(schema.type)] ?? " <text>";
  const option = new Option(`--${kebab(name)}${value}`, describe(field)).makeOptionMandatory(required);
  return schema.enum ? option.choices(schema.enum.map(String)) : option;
}

async function toValue(field: Field, given: string | string[] | boolean): Promise<unknown> {
  if (typeof given !== "string") return Array.isArray(given) ? given.filter(Boolean) : given;
  if (field.name === "minutes") return parseClaimMinutes(given);
  if (given === "" && field.schema.anyOf) return null;
  if (!takesJson(field)) return fromText(field, given);
  try {
    return JSON.parse(given === "-" ? await readAll(process.stdin) : given);
  } catch (error) {
    throw new MooringError("bad_usage", `--${field.name} takes a JSON array: ${(error as Error).message}.`);
  }
}

export function parseClaimMinutes(text: string): number {
  const minutes = Math.ceil(parseDurationMs(text) / 60_000);
  if (minutes >= 1 && minutes <= LIMITS.claimMinutes) return minutes;
  throw new MooringError(
    "bad_usage",
    `A claim lasts from 1 to ${LIMITS.claimMinutes} minutes, not ${text}.`,
    "Claim it again to renew it; a session's heartbeats do that by themselves.",
  );
}
