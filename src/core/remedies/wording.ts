/** A sentence, or a label and a command. The commands of one hint are lined up. */
export type Wording = string | [label: string, command: string];

export type Wordings = Record<string, (facts: never) => Wording>;

/** A remedy that the helper may suggest, with the names of the facts that it must give. */
export function says<Fact extends string = never>(
  word: string | ((facts: Record<Fact, string>) => string),
  ...facts: Fact[]
): { facts: Fact[]; word(facts: Record<Fact, string>): string } {
  return { facts, word: typeof word === "string" ? () => word : word };
}
