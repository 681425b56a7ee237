// Bundles the command into dist/. Each command is its own chunk, so a run loads only the code that it uses.
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";

const commands = readdirSync("src/cli/commands").map((file) => file.replace(/\.ts$/, ""));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { mooring: "src/cli/main.ts", index: "src/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: ["better-sqlite3", "dockerode", "pg", "ssh2"],
  define: { COMMAND_NAMES: JSON.stringify(commands) },
  // Bundled CommonJS packages load Node's own modules with `require`.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
