// Bundles src/ into dist/, in chunks, so that a run loads only the code that it uses.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build, transform } from "esbuild";

/** Parts of libraries that take long to load and that Mooring does without, each with what stands in for it. */
const LEFT_OUT = [
  // Only ChaCha20 needs this WebAssembly, and src/hosts/transports/ssh2/plain-case.ts never offers that cipher.
  [/ssh2.lib.protocol.crypto.poly1305\.js$/, "module.exports = () => ({ _malloc() {}, cwrap() {} });"],
  // dockerode needs gRPC only for BuildKit sessions.
  [/dockerode.lib.session\.js$/, ""],
  // docker-modem reaches an engine over SSH by itself only when given an ssh:// address.
  [/docker-modem.lib.ssh\.js$/, ""],
  // It searches for better-sqlite3's native part. package.json pins that to the release whose JavaScript is bundled.
  [/bindings.bindings\.js$/, 'module.exports = () => require("better-sqlite3/build/Release/better_sqlite3.node");'],
  [/zod.v4.locales.index\.js$/, 'export { default as en } from "./en.js";'],
];

/** Libraries that are one function, and build Unicode tables as they load. That waits for their first call. */
const DEFERRED = /^(string-width|cli-truncate)$/;

const trim = {
  name: "trim",
  setup(plugin) {
    for (const [filter, contents] of LEFT_OUT) plugin.onLoad({ filter }, () => ({ contents }));
    // ssh2 does without its optional native parts when loading them throws.
    plugin.onResolve({ filter: /^cpu-features$|sshcrypto\.node$/ }, ({ path }) => ({ path, namespace: "absent" }));
    plugin.onLoad({ filter: /./, namespace: "absent" }, () => ({ contents: "module.exports = 0; throw 0;" }));
    plugin.onResolve({ filter: DEFERRED }, ({ path, namespace }) =>
      namespace === "deferred" ? undefined : { path, namespace: "deferred" },
    );
    plugin.onLoad({ filter: /./, namespace: "deferred" }, ({ path }) => ({
      contents: `let loaded; export default (...args) => (loaded ??= require("${path}").default)(...args);`,
      resolveDir: ".",
    }));
  },
};

const shared = {
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["better-sqlite3/build/*", "pg", "protobufjs"],
  plugins: [trim],
  logLevel: "warning",
};
// ssh2 reads __dirname as it loads, for a Windows agent that Mooring does not use.
const chunked = { ...shared, splitting: true, format: "esm", define: { __dirname: '"/"' } };

/** The command is CommonJS, which src/cli/startup/launcher.ts can load with V8's code cache. esbuild splits only ES modules. */
async function buildCommand() {
  const { outputFiles, metafile } = await build({
    ...chunked,
    entryPoints: { main: "src/cli/main.ts" },
    outdir: "dist/command",
    outExtension: { ".js": ".cjs" },
    define: { ...chunked.define, "import.meta.url": "__fileurl" },
    write: false,
    metafile: true,
  });
  mkdirSync("dist/command", { recursive: true });
  writeFileSync("dist/THIRD-PARTY-LICENSES", collectLicences(Object.keys(metafile.inputs)));
  const options = { format: "cjs", target: "node20", supported: { "dynamic-import": false } };
  const chunks = await Promise.all(outputFiles.map(({ text }) => transform(text.replace(/^#!.*/, ""), options)));
  const hash = createHash("sha256");
  for (const [index, { path }] of outputFiles.entries()) {
    writeFileSync(path, chunks[index].code);
    hash.update(`${basename(path)}\0${chunks[index].code}\0`);
  }
  await build({
    ...shared,
    entryPoints: ["src/cli/startup/launcher.ts"],
    outfile: "dist/mooring.cjs",
    format: "cjs",
    define: { BUILD_HASH: JSON.stringify(hash.digest("hex").slice(0, 20)) },
  });
}

/** The licence of each library that is bundled. */
function collectLicences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^[^:]*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `== ${name} ${version}\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : license}\n`;
  });
  return notices.join("\n");
}

function buildLibrary() {
  return build({
    ...chunked,
    entryPoints: { index: "src/index.ts" },
    outdir: "dist",
    // Bundled CommonJS packages load Node's own modules with `require`.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  });
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([buildCommand(), buildLibrary()]);
