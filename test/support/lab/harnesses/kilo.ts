import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";
import { openCodeNamed } from "./opencode.js";

const inherited = openCodeNamed("kilo", "@kilocode/plugin");

export const kilo: LabHarness = {
  ...inherited,
  path: async () => [`${await installed("kilo")}/node_modules/.bin`],
  env: { ...inherited.env, KILO_TELEMETRY_LEVEL: "off" },
};
