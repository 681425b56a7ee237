import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { excerpt, HIT_END, HIT_START } from "../../../src/catalog/reading/excerpt.js";
import { parseQuery, toIndexed, wholePhrase } from "../../../src/catalog/reading/terms.js";
import { priceTokens } from "../../../src/core/prices.js";

const pieces = fc.constantFrom(..."\"*^-+:(){}\\'\0 a_/.日😀é\ud800".split(""), " AND ", " NOT ", "NEAR(", "text:");
const anyText = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: pieces }));

test("any text is a query that FTS5 accepts", () => {
  const db = new Database(":memory:").exec("CREATE VIRTUAL TABLE t USING fts5(text); INSERT INTO t VALUES ('a')");
  const match = db.prepare("SELECT * FROM t WHERE t MATCH ?");
  fc.assert(
    fc.property(anyText, (text) => {
      for (const phrase of [wholePhrase(text), ...parseQuery(text)].map((term) => term.phrase)) {
        if (phrase !== null) expect(() => match.all(phrase)).not.toThrow();
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("quotes make a phrase, code is matched exactly, and a sentence's punctuation is dropped", () => {
  expect(parseQuery('"two words" foo_bar why? C++ -> "open')).toMatchObject([
    { phrase: '"two words"', literal: null },
    { phrase: '"foo_bar"*', literal: "foo_bar" },
    { phrase: '"why"*', literal: null },
    { phrase: '"C++"', literal: "C++" },
    { phrase: null, literal: "->" },
    { phrase: '"open"*', literal: null },
  ]);
});

test("an excerpt is short, whole in its characters, and points at the hit", () => {
  const words = fc.string({ unit: fc.constantFrom("a", " ", "\n", "日", "😀"), maxLength: 400, size: "max" });
  fc.assert(
    fc.property(words, words, (before, after) => {
      const { text, highlights } = excerpt(`${toIndexed(before)}${HIT_START}hit${HIT_END}${toIndexed(after)}`, []);
      expect(highlights.map(([start, end]) => text.slice(start, end))).toEqual(["hit"]);
      expect(text).toMatch(/^[a 日😀…hit]{3,220}$/u);
    }),
    { seed: 2 },
  );
});

test("a price applies to its model on any release date, and only if it covers every kind of token used", () => {
  const prices = { small: { input: 2, output: 10 } };
  const tokens = { input: 1_000_000, output: 500_000, cacheRead: 0, cacheWrite: 0 };
  expect(priceTokens(tokens, "small-20260101", prices)).toBe(7);
  expect(priceTokens(tokens, "small-mini", prices)).toBeNull();
  expect(priceTokens(tokens, "constructor", prices)).toBeNull();
  expect(priceTokens({ ...tokens, cacheRead: 1 }, "small", prices)).toBeNull();
});
