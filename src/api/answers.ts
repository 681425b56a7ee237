import type { Binding } from "./binding.js";

export type { Answer, Answered, Asked } from "../broker/runs/questions.js";

export function bindAnswers(bind: Binding) {
  const load = () => import("../broker/runs/questions.js");
  return {
    find: bind.toThread(async () => (await load()).findQuestion),
    answer: bind.toThread(async () => (await load()).answerQuestion),
  };
}
