import { MAX_PROMPT_BYTES } from "../../core/prompt.js";

/** Reads stdin. Stops a little past the limit, which is enough for the prompt to be refused. */
export async function readPrompt(): Promise<string> {
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_PROMPT_BYTES) break;
  }
  return text.replace(/^\ufeff/, "");
}
