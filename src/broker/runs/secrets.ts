const NAME = "(?:key|token|secret|password|passwd|credentials?|authorization)";
const SECRET_VARIABLE = new RegExp(`${NAME}$`, "i");
const SHORTEST_SECRET = 8;
/** A setting whose value only names a variable, as in `"Authorization": "Bearer ${TOKEN}"`. */
const REFERENCE = /["']?\s*[=:]\s*["']?(?:Bearer )?\$\{\w+\}/g;
const SIGNS = [
  new RegExp(`^-[\\w-]*${NAME}$`, "i"),
  new RegExp(`${NAME}["']?\\s*[=:]`, "i"),
  /\bBearer [\w.~+/-]{16}/,
  /:\/\/[^/\s:@]*:[^/\s@]+@/,
  /\b(?:sk-|xai-|gh[opsu]_|github_pat_|AIza)[\w-]{16}/,
];

/** Whether an argument looks like a secret, names one, or holds the value of a variable that is named like one. */
export function holdsSecret(args: string[], variables: Record<string, string | undefined>): boolean {
  const values = Object.entries(variables).flatMap(([name, value = ""]) =>
    SECRET_VARIABLE.test(name) && value.length >= SHORTEST_SECRET ? value : [],
  );
  return args.some((arg) => {
    const literal = arg.replace(REFERENCE, " ");
    return SIGNS.some((sign) => sign.test(literal)) || values.some((value) => arg.includes(value));
  });
}
