import { plainText } from "../../core/text.js";

/** One thing that a thread must contain. It has a phrase, a literal or both. */
export interface Term {
  /** As the index would hold it. */
  word: string;
  /** An FTS5 phrase. Null when the term has no letter or digit. */
  phrase: string | null;
  /** Text that must be there exactly, since FTS5 ignores punctuation. */
  literal: string | null;
}

const MAX_TERMS = 32;

// These scripts put no spaces between words, so each character is indexed as a word and searched for in phrases.
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}ー\p{ExtPict}]/gu;
const GAP = "\u200b";

/** Text as the index holds it: clean, and with invisible gaps at which FTS5 splits it. */
export function toIndexed(text: string): string {
  const clean = plainText(text);
  return /[^\t-~]/.test(clean) ? fromIndexed(clean.normalize()).replace(UNSPACED, `${GAP}$&${GAP}`) : clean;
}

export function fromIndexed(text: string): string {
  return text.replaceAll(GAP, "");
}

/** Any text is a query. Words are split at spaces, except within double quotes, and nothing is an operator. */
export function parseQuery(text: string): Term[] {
  const pieces = [...plainText(text).matchAll(/(?<!\S)"([^"]*[^"\s][^"]*)"(?!\S)|\S+/g)];
  const terms = pieces.map(([word, quoted]) => toTerm(quoted?.trim() ?? word, quoted === undefined));
  return [...new Map(terms.map((term) => [JSON.stringify(term), term])).values()].slice(0, MAX_TERMS);
}

/** The words in the order typed, for ranking a thread that has them so above one that merely has them all. */
export function wholePhrase(text: string): Term {
  return { word: toIndexed(text), phrase: quote(toIndexed(text)), literal: null };
}

/** The pieces of text that a passage must have to hold the term, whatever lies between them. */
export function piecesOf({ word, phrase }: Term): string[] {
  return phrase ? (word.match(/[\p{L}\p{N}]+/gu) ?? []) : [word];
}

function toTerm(typed: string, mayContinue: boolean): Term {
  if (!/[\p{L}\p{N}]/u.test(typed)) return { word: toIndexed(typed), phrase: null, literal: toIndexed(typed) };
  const word = trimPunctuation(typed);
  const isPrefix = mayContinue && /[\p{L}\p{N}]{2}$/u.test(word);
  // SQLite ignores the case of ASCII letters only, so other letters are left to the phrase.
  const isCode = /^[!-~]+$/.test(word) && /[^a-z0-9]/i.test(word);
  return {
    word: toIndexed(word),
    phrase: quote(toIndexed(word)) + (isPrefix ? "*" : ""),
    literal: isCode ? word : null,
  };
}

function trimPunctuation(word: string): string {
  return word.replace(/^["'`(]+|["'`().,;:?!]+$/g, "");
}

function quote(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}
