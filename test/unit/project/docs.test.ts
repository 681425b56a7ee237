import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMAND_NAMES } from "../../../src/cli/startup/command-names.js";
import { exitStatuses } from "../../../src/core/errors.js";

const root = new URL("../../../", import.meta.url);
const pages = [
  "README.md",
  ...readdirSync(new URL("docs", root), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (url: URL) => readFileSync(url, "utf8");

function anchors(page: URL): string[] {
  const headings = [...read(page).matchAll(/^#+ (.*)/gm)].map(([, text = ""]) => text);
  return headings.map(
    (text) =>
      `#${text
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-")}`,
  );
}

test.each(pages)("every link in %s leads somewhere", (page) => {
  const links = [...read(new URL(page, root)).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)];
  const targets = links.map(([, target = ""]) => new URL(target, new URL(page, root)));
  const broken = targets.filter((url) => !existsSync(url) || (url.hash && !anchors(url).includes(url.hash)));
  expect(broken.map(String)).toEqual([]);
});

test("every command file is a command, and the reference names each command and each error code", () => {
  const files = readdirSync(new URL("src/cli/commands", root)).map((file) => file.replace(/\.ts$/, ""));
  expect(files.toSorted()).toEqual(COMMAND_NAMES.toSorted());
  const reference = read(new URL("docs/commands.md", root));
  const unnamed = [...COMMAND_NAMES, ...Object.keys(exitStatuses)].filter(
    (name) => !new RegExp(`(\`|mooring )${name}\\b`).test(reference),
  );
  expect(unnamed).toEqual([]);
});
