/** One of the answers that a question offers. */
export interface Choice {
  /** What to give `answer`: "1", "2" and so on, in the order of the screen. */
  key: string;
  label: string;
}

/** What a waiting agent asks, as read from its screen. Its texts are safe to print. */
export interface Question {
  /** Names this occurrence: the same words, asked again, have another. */
  id: string;
  text: string;
  choices: Choice[];
}
