import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../core/package-root.js";
import { type PackedSources, packSources, readSources } from "./helper-sources.js";

/** From build.mjs, which packs the sources so that no command has to read them. Tests that run src/ have none. */
declare const BUILT_HELPER: Omit<PackedSources, "archive"> | undefined;

/** The Python that this release runs on hosts. */
export interface HelperPackage extends PackedSources {
  bootstrap: Buffer;
}

let loaded: HelperPackage | undefined;

export function helperPackage(): HelperPackage {
  loaded ??= load(packageRoot());
  return loaded;
}

function load(root: string): HelperPackage {
  const packed =
    typeof BUILT_HELPER === "undefined"
      ? packSources(readSources(join(root, "helpers/mooring_helper")))
      : { ...BUILT_HELPER, archive: readFileSync(join(root, `dist/helper-${BUILT_HELPER.hash}.zlib`)) };
  return { ...packed, bootstrap: readFileSync(join(root, "helpers/bootstrap.py")) };
}
