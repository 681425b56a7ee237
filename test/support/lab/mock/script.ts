/** What the mock model decides to answer, whatever the wire format. */

/** Words to put in a prompt. Each is acted on once, in the turn that the prompt starts. */
export const ask = {
  /** The reply waits for `mock.release(name)`. */
  hold: (name: string) => `HOLD_${name}`,
  /** The model has the harness run a shell command. */
  run: (command: string) => directive("RUN", command),
  write: (path: string, content: string) => directive("WRITE", { path, content }),
  spawn: (prompt: string) => directive("SPAWN", prompt),
  /** The title that the model gives, if the harness asks for one. */
  title: (text: string) => directive("TITLE", text),
  /** The model calls the tool whose name is, or ends with, `name`. */
  call: (name: string, args: object) => directive("CALL", { name, args }),
};

// One plain word survives typing, quoting and wrapping, and hides the marks that it carries.
function directive(verb: string, value: unknown): string {
  return `${verb}_${Buffer.from(JSON.stringify(value)).toString("hex")}`;
}

export interface Tool {
  name: string;
  namespace?: string;
  /** Its JSON schema's properties. */
  parameters: string[];
}

export interface Conversation {
  /** The text of the user's messages, oldest first. */
  prompts: string[];
  /** What tools have returned since the last prompt. */
  results: string[];
  tools: Tool[];
  /** The harness wants a JSON object with a title. */
  wantsTitle: boolean;
}

export type Reply = { text: string } | { tool: Tool; args: object };

const TITLE = "Mock title";
const SHELLS = /^(bash|exec_command|shell|run_shell_command|run_terminal_(cmd|command))$/i;
const WRITERS = /^(write|write_file|create)$/i;
const SPAWNERS = /^(agent|task|spawn_agent|spawn_subagent|invoke_agent)$/i;

export function findMarks(texts: string[]): string[] {
  return [...new Set(texts.join(" ").match(/MARK_\w+/g))];
}

/** The names of the holds that delay this reply. Side requests, such as for a title, offer no tools and never wait. */
export function findHolds({ prompts, results, tools, wantsTitle }: Conversation): string[] {
  if (tools.length === 0 || wantsTitle || results.length > 0) return [];
  return [...(prompts.at(-1) ?? "").matchAll(/HOLD_(\w+)/g)].map(([, name = ""]) => name);
}

function findTitle(prompts: string[]): string {
  const hex = /TITLE_((?:[0-9a-f]{2})+)/.exec(prompts.join(" "))?.[1];
  return hex ? JSON.parse(Buffer.from(hex, "hex").toString()) : TITLE;
}

export function decide({ prompts, results, tools, wantsTitle }: Conversation): Reply {
  if (wantsTitle) return { text: JSON.stringify({ title: findTitle(prompts) }) };
  const [first] = tools;
  if (first?.name === "session_title") return { tool: first, args: { session_title: TITLE } };
  const directives = [...(prompts.at(-1) ?? "").matchAll(/(RUN|WRITE|SPAWN|CALL)_((?:[0-9a-f]{2})+)/g)];
  const [, verb, hex] = directives[results.length] ?? [];
  if (!first || !verb || !hex) return { text: `SEEN[${findMarks(prompts)}]` };
  const value = JSON.parse(Buffer.from(hex, "hex").toString());
  return callFor(verb, value, tools) ?? { text: `NO_TOOL_FOR_${verb} SEEN[${findMarks(prompts)}]` };
}

// biome-ignore lint/suspicious/noExplicitAny: whatever `ask` encoded for this verb
function callFor(verb: string, value: any, tools: Tool[]): Reply | undefined {
  /** Harnesses name the same argument differently: offer every name, and keep those that the tool has. */
  const use = (names: RegExp, offered: object) => {
    const tool = tools.find(({ name }) => names.test(name));
    const args = Object.entries(offered).filter(([name]) => tool?.parameters.includes(name));
    return tool && { tool, args: Object.fromEntries(args) };
  };
  const run = (command: string) => use(SHELLS, { command, cmd: command, description: "mock command" });
  if (verb === "RUN") return run(value);
  if (verb === "WRITE") {
    const { path, content } = value;
    const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
    return (
      use(WRITERS, { path, file_path: path, filePath: path, content, file_text: content }) ??
      run(`printf %s ${quote(content)} >${quote(path)}`)
    );
  }
  if (verb === "SPAWN") {
    const kinds = { subagent_type: "general-purpose", agent_name: "generalist", run_in_background: false };
    return use(SPAWNERS, { prompt: value, message: value, description: "mock subagent", ...kinds });
  }
  const tool = tools.find(({ name }) => name === value.name) ?? tools.find(({ name }) => name.endsWith(value.name));
  return tool && { tool, args: value.args };
}
