import { generateReference } from "./command-reference.js";
import { generateHelperTypes } from "./helper-types.js";

/** The text of each generated file, by its path in the project. */
export async function generateFiles(): Promise<Record<string, string>> {
  return { ...(await generateHelperTypes()), "docs/reference.md": await generateReference() };
}
