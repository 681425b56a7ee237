// Usage: registry.mjs PORT FOLDER...
// An npm registry on loopback that offers the packages installed in each FOLDER, less what was compiled there.
import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";

const [port, ...roots] = process.argv.slice(2);
const packages = [];

function collect(modules) {
  for (const entry of existsSync(modules) ? readdirSync(modules) : []) {
    const folder = `${modules}/${entry}`;
    if (entry.startsWith("@")) collect(folder);
    if (!existsSync(`${folder}/package.json`)) continue;
    packages.push({ folder, manifest: JSON.parse(readFileSync(`${folder}/package.json`, "utf8")) });
    collect(`${folder}/node_modules`);
  }
}

function describe(name) {
  const versions = packages.flatMap(({ manifest }, index) => {
    const dist = { tarball: `http://127.0.0.1:${port}/-/${index}.tgz` };
    return manifest.name === name ? [[manifest.version, { ...manifest, dist }]] : [];
  });
  return versions.length
    ? { name, versions: Object.fromEntries(versions), "dist-tags": { latest: versions[0][0] } }
    : null;
}

function pack({ folder }) {
  const leftOut = ["./node_modules", "*/build/Release", "*/build/Makefile"].map((path) => `--exclude=${path}`);
  return spawn("tar", [
    "-cI",
    "gzip -1",
    "--hard-dereference",
    "-C",
    folder,
    ...leftOut,
    "--transform=s,^\\.,package,",
    ".",
  ]).stdout;
}

for (const root of roots) collect(`${root}/node_modules`);
createServer(({ url }, response) => {
  const tarball = /^\/-\/(\d+)\.tgz$/.exec(url);
  if (tarball) return pack(packages[tarball[1]]).pipe(response);
  const found = describe(decodeURIComponent(url.slice(1)));
  response.writeHead(found ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(found ?? {}));
}).listen(port, "127.0.0.1", () => console.log("listening"));
