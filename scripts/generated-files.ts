import { generateHelperTypes } from "./helper-types.js";

/** The text of each generated file, by its path in the project. */
export async function generateFiles(): Promise<Record<string, string>> {
  return generateHelperTypes();
}
