// Runs in a lab client: one library object, whose methods a test calls by writing lines of JSON.
import { createInterface } from "node:readline";
import { openApi, SILENT } from "../../../src/api/api.js";
import { libraryOn } from "../../../src/api/library.js";
import type { Attachment } from "../../../src/core/attachment.js";
import { screenText } from "../../../src/terminal/screen/text.js";

const say = (line: object) => console.log(JSON.stringify(line));
const api = openApi({ connectTimeoutMs: 60_000 }, SILENT);
const mooring = libraryOn(api);
const attachments = new Map<string, Attachment>();
const cancels = new Map<number, AbortController>();

const methods = {
  ...mooring,
  // The library has no terminal, no answers and no list of prompts, so these go to the API that it stands on.
  peek: async (name: string) => screenText((await api.runs.peek(name)).replay),
  question: async (name: string) => (await api.runs.peek(name)).question,
  answer: (name: string, question: string, choice: string) => api.answers.answer(name, { question, choice }),
  prompts: (name: string) => api.prompts.list(name),
  async attach(name: string) {
    const size = { rows: 24, cols: 80 };
    const { thread, run } = await api.runs.resume(name, { screen: { size } });
    const attachment = await api.runs.attach(thread, run, size);
    attachments.set(name, attachment);
    return attachment.run({
      replay: () => say({ name, saw: "replay" }),
      reconnecting: () => say({ name, saw: "reconnecting" }),
      output: () => {},
    });
  },
  type: (name: string, text: string) => attachments.get(name)?.write(Buffer.from(text)),
  detach: (name: string) => attachments.get(name)?.detach(),
  cancel: (number: number) => cancels.get(number)?.abort(new Error("Enough.")),
  async follow(options: object) {
    for await (const { event, thread } of mooring.changes(options)) say({ name: thread.id, saw: event });
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { number, method, args } = JSON.parse(line);
  const cancel = new AbortController();
  cancels.set(number, cancel);
  const given = args.map((arg: object) => (typeof arg === "object" ? { ...arg, signal: cancel.signal } : arg));
  try {
    say({ number, value: await Reflect.apply(Reflect.get(methods, method), methods, given) });
  } catch (error) {
    say({ number, error: { ...(error as object), message: (error as Error).message } });
  }
});
