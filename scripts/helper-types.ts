// Writes the helper's side of `src/protocol` as stubs, which mypy reads and no host ever gets.
import type * as z from "zod";
import { exitStatuses } from "../src/core/errors.js";
import { HOST_REMEDIES } from "../src/core/remedies.js";
import * as keeper from "../src/protocol/keeper.js";
import type { Request } from "../src/protocol/request.js";
import * as sandboxRecord from "../src/protocol/sandbox-record.js";
import { FAMILIES } from "../src/protocol/table.js";
import * as values from "../src/protocol/values.js";

const HEADER = "# Generated from src/protocol by `npm run generate`. Do not edit.";

type Schema = z.core.$ZodType;

function pascalCase(name: string): string {
  return name.replace(/(?:^|[._])(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** Turns schemas into Python types. An exported schema keeps its name; any other is named after where it stands. */
class Declarations {
  private readonly names = new Map<unknown, string>();
  private readonly declared = new Map<string, string>();

  constructor(modules: object[]) {
    for (const [name, schema] of modules.flatMap(Object.entries)) this.names.set(schema, pascalCase(name));
  }

  get text(): string {
    return [...this.declared.values()].join("\n");
  }

  alias(name: string, type: string): string {
    if (name !== type) this.declare(name, `${name}: TypeAlias = ${type}`);
    return name;
  }

  typedDict(name: string, fields: [key: string, type: string][]): string {
    const lines = fields.map(([key, type]) => `    "${key}": ${type},\n`).join("");
    this.declare(name, `${name} = TypedDict("${name}", {${lines && `\n${lines}`}})`);
    return name;
  }

  /** The type of what is sent, before the client's defaults and transforms. */
  typeOf(schema: Schema, place: string): string {
    if (schema === values.remedy) return "Remedy";
    const name = this.names.get(schema) ?? place;
    const { def } = (schema as z.core.$ZodTypes)._zod;
    switch (def.type) {
      case "string":
        return "str";
      case "number":
        return (schema as z.ZodNumber).isInt ? "int" : "float";
      case "boolean":
        return "bool";
      case "null":
        return "None";
      case "unknown":
        return "Any";
      case "literal":
        return literal(def.values);
      case "enum":
        return this.names.has(schema)
          ? this.alias(name, literal(Object.values(def.entries)))
          : literal(Object.values(def.entries));
      case "nullable":
        return `${this.typeOf(def.innerType, name)} | None`;
      case "optional":
      case "default":
      case "catch":
        return this.typeOf(def.innerType, name);
      case "pipe":
        return this.typeOf(def.in, name);
      case "array":
        return `list[${this.typeOf(def.element, `${name}Item`)}]`;
      case "tuple":
        return `tuple[${def.items.map((item, at) => this.typeOf(item, `${name}${at + 1}`)).join(", ")}]`;
      case "record":
        return `dict[str, ${this.typeOf(def.valueType, `${name}Value`)}]`;
      case "union":
        return this.alias(name, def.options.map((option, at) => this.typeOf(option, `${name}${at + 1}`)).join(" | "));
      case "object":
        return this.typedDict(
          name,
          Object.entries(def.shape).map(([key, field]) => {
            const type = this.typeOf(field, name + pascalCase(key));
            return [key, mayBeAbsent(field) ? `NotRequired[${type}]` : type];
          }),
        );
      default:
        throw new Error(`${name} is a ${def.type}, which has no Python type yet.`);
    }
  }

  private declare(name: string, text: string): void {
    if ((this.declared.get(name) ?? text) !== text) throw new Error(`Two schemas are called ${name}.`);
    this.declared.set(name, text);
  }
}

function literal(options: readonly unknown[]): string {
  return `Literal[${options.map((option) => (option === true ? "True" : JSON.stringify(option))).join(", ")}]`;
}

function mayBeAbsent(schema: Schema): boolean {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  return def.type === "catch" ? mayBeAbsent(def.innerType) : def.type === "optional" || def.type === "default";
}

function declareFailures(declarations: Declarations): void {
  declarations.alias("ErrorCode", literal(Object.keys(exitStatuses)));
  const remedies = Object.entries(HOST_REMEDIES).map(([kind, { facts }]) =>
    declarations.typedDict(`${pascalCase(kind)}Remedy`, [
      ["kind", literal([kind])],
      ...facts.map((fact): [string, string] => [fact, "str"]),
    ]),
  );
  declarations.alias("Remedy", remedies.join(" | "));
}

/** The text of each file, by its path in the project. */
export async function generateHelperTypes(): Promise<Record<string, string>> {
  const families = await Promise.all(
    Object.entries(FAMILIES).map(async ([name, load]) => ({ name, module: await load() })),
  );
  const declarations = new Declarations([values, keeper, sandboxRecord, ...families.map(({ module }) => module)]);
  declareFailures(declarations);
  // The rows of a listing come in its stream, so no reply leads to their type.
  declarations.typeOf(values.listed, "Listed");
  const checks = families.flatMap(({ name: family, module }) =>
    Object.entries<Request>(module.requests).map(([name, { params, reply, stream }]) => {
      const method = pascalCase(`${family}.${name}`);
      declarations.alias(method, declarations.typeOf(params, method));
      declarations.alias(`${method}Reply`, declarations.typeOf(reply, `${method}Reply`));
      const result = stream ? `Stream[protocol.${method}Reply]` : `protocol.${method}Reply`;
      return `${family}_${name}: Callable[[protocol.${method}], ${result}] = ${family}.${name}`;
    }),
  );
  const protocol = [
    HEADER,
    "# For the request `a.b`, `AB` is its parameters and `ABReply` its reply. Import this only under TYPE_CHECKING.",
    "from typing import Any, Literal\n",
    "from typing_extensions import NotRequired, TypeAlias, TypedDict\n",
    `${declarations.text}\n`,
  ];
  const contract = [
    HEADER,
    "# Has mypy hold each request's function to the table.",
    "from typing import Callable\n",
    "from ..base import protocol",
    "from ..wire.streams import Stream",
    `from . import ${families.map(({ name }) => name).join(", ")}\n`,
    `${checks.join("\n")}\n`,
  ];
  return {
    "helpers/mooring_helper/base/protocol.pyi": protocol.join("\n"),
    "helpers/mooring_helper/ops/contract.pyi": contract.join("\n"),
  };
}
