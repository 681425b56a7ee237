// npm run generate: rewrites the files that follow from the source. A test fails while one of them is stale.
import { writeFileSync } from "node:fs";
import { generateFiles } from "./generated-files.js";

for (const [path, text] of Object.entries(await generateFiles())) {
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
