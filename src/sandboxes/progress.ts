import type { Readable } from "node:stream";
import * as z from "zod";
import { oneLine } from "../core/text.js";

const MAX_LINE = 1 << 20;
const LINES_IN_ERROR = 12;

const event = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  error: z.string().optional(),
});

/** Reads the JSON lines of a pull or a build. A failure comes as one of them, and is thrown with the lines before it. */
export async function followProgress(stream: Readable, report: (line: string) => void): Promise<void> {
  const recent: string[] = [];
  let pending = "";
  let unfinished = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines = (pending + chunk).split("\n");
    pending = lines.pop() ?? "";
    if (pending.length > MAX_LINE) throw new Error("its progress report is malformed");
    for (const line of lines.filter((text) => text.trim())) {
      const { stream: output, status, error } = event.parse(JSON.parse(line));
      if (error) throw new Error([...recent, oneLine(error)].join("\n"));
      const texts = (unfinished + (output ?? `${status ?? ""}\n`)).split("\n");
      unfinished = (texts.pop() ?? "").slice(-MAX_LINE);
      for (const text of texts.map(oneLine).filter(Boolean)) {
        if (recent.push(text.slice(0, 300)) > LINES_IN_ERROR) recent.shift();
        report(text);
      }
    }
  }
}
