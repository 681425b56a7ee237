import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import { shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { canAsk, confirm } from "../interactive/confirm.js";
import { describeQuestion } from "../print/question.js";

const EXAMPLES = `
Examples:
  mooring answer 9c3b4aa5 1
  mooring answer 9c3b4aa5 1 --question q5e0c71d2b9a4`;

export function define(command: Command): void {
  command
    .description("answer the question that a waiting agent asks, without attaching")
    .argument("<thread>")
    .argument("<choice>", "the number of a choice, as peek shows it")
    .option("--question <id>", "the question that you saw, as peek names it; without this it is shown first")
    .addHelpText("after", EXAMPLES)
    .action(action(answer));
}

async function answer(context: Context, name: string, choice: string, flags: { question?: string }): Promise<void> {
  const { api, out } = context;
  if (!/^[1-9]\d?$/.test(choice)) {
    const message = `A choice is given by its number, which ${JSON.stringify(choice.slice(0, 60))} is not.`;
    throw new MooringError("bad_usage", message, `See the choices: mooring peek ${shellWord(name)}`);
  }
  const seen =
    flags.question === undefined ? await showQuestion(context, name, choice) : { name, question: flags.question };
  const answered = await api.answers.answer(seen.name, { question: seen.question, choice });
  out.result(answered, () => "");
  if (!out.json) out.note(`Answered ${nameThread(answered.thread)}: ${answered.choice.label}`);
}

/** Returns once the person has seen the question, and agreed to the choice. */
async function showQuestion({ api, out }: Context, name: string, key: string) {
  if (!canAsk()) {
    throw new MooringError(
      "confirmation_required",
      "There is no terminal to show the question on, so nothing was answered.",
      `Read it with mooring peek ${shellWord(name)}, and give its id with --question.`,
    );
  }
  const { thread, question } = await api.answers.find(name);
  out.note(`${nameThread(thread)} asks:\n${describeQuestion(question)}\n`);
  const choice = question.choices.find((one) => one.key === key);
  if (!choice) throw new MooringError("bad_usage", `The question has no choice "${key}".`);
  await confirm(`Answer ${key}, "${choice.label}"?`);
  return { name: thread.ref, question: question.id };
}
