import type { Readable } from "node:stream";
import * as z from "zod";
import { oneLine } from "../core/text.js";

const MAX_LINE = 1 << 20;
/** npm ends a failure with some twenty lines that say nothing of its cause. */
const LINES_IN_ERROR = 40;
const LINE_IN_ERROR = 1000;

const event = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  errorDetail: z.object({ message: z.string().optional() }).optional(),
  /** All that older engines send. */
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
      const { stream: output, status, errorDetail, error } = event.parse(JSON.parse(line));
      const failure = errorDetail?.message || error;
      if (failure) throw new Error([...recent, unfinished, failure].map(shorten).filter(Boolean).join("\n"));
      const texts = (unfinished + (output ?? `${status ?? ""}\n`)).split("\n");
      unfinished = (texts.pop() ?? "").slice(-MAX_LINE);
      for (const text of texts.map(oneLine).filter(Boolean)) {
        if (recent.push(shorten(text)) > LINES_IN_ERROR) recent.shift();
        report(text);
      }
    }
  }
}

function shorten(text: string): string {
  return oneLine(text).slice(0, LINE_IN_ERROR);
}
