import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  describeLab,
  GUEST_CHECKOUT,
  type Host,
  installed,
  type Machine,
  needs,
  standIn,
} from "../../support/lab/index.js";
import { CHECKOUT } from "../../support/lab/paths.js";

const run = promisify(execFile);
const NPMS = process.env.ALL_INSTALLS ? [10, 11, 12] : [12];

/** The command that the manual gives for installing from there. */
async function documented(from: string): Promise<string> {
  const lines = (await readFile(join(CHECKOUT, "docs/getting-started.md"), "utf8")).split("\n");
  const row = lines.find((line) => line.startsWith(`| ${from}`));
  return /`([^`|]*npm install[^`]*)`/.exec(row ?? "")?.[1] ?? expect.fail(`The manual has no install from ${from}`);
}

describeLab("the package, as npm packs it", (lab) => {
  let scratch: string;
  let shipped: string[];
  let laptop: Machine;
  let vm: Host;
  let serving: Promise<unknown> | undefined;

  beforeAll(async () => {
    // Packing rebuilds dist/, which other tests are using, so it is done in a copy.
    scratch = await mkdtemp(join(tmpdir(), "mooring-pack-"));
    const copy = join(scratch, "copy");
    await cp(CHECKOUT, copy, {
      recursive: true,
      filter: (path) => !/^\/(node_modules|dist|\.git)$/.test(`/${path.slice(CHECKOUT.length).replace(/^\//, "")}`),
    });
    await symlink(join(CHECKOUT, "node_modules"), join(copy, "node_modules"));
    const [packed] = JSON.parse(
      (await run("npm", ["pack", "--json", "--foreground-scripts=false"], { cwd: copy })).stdout,
    );
    shipped = packed.files.map(({ path }: { path: string }) => path);

    [laptop, vm] = await Promise.all([lab.client("laptop"), lab.host("vm1", { harnesses: [standIn] })]);
    await laptop.write(packed.filename, await readFile(join(copy, packed.filename)));
    await laptop.must(
      "mkdir -p app/node_modules/mooring; tar xzf mooring-*.tgz -C app/node_modules/mooring --strip-components=1",
    );
    // The lab has no registry. Only what the package declares is linked in, so an undeclared import fails.
    const { dependencies, optionalDependencies, bin } = JSON.parse(
      await laptop.read("app/node_modules/mooring/package.json"),
    );
    const links = Object.keys({ ...dependencies, ...optionalDependencies }).map(
      (name) => `mkdir -p $(dirname ${name}); ln -s ${GUEST_CHECKOUT}/node_modules/${name} ${name}`,
    );
    await laptop.must(
      [...links, `chmod +x mooring/${bin.mooring}; ln -s node_modules/mooring/${bin.mooring} ../mooring`].join("\n"),
      { cwd: "app/node_modules" },
    );
  });

  afterAll(() => rm(scratch, { recursive: true, force: true }));

  test("it holds the helper, the Dockerfile and the licence, and no source or test", () => {
    const needed = [
      "helpers/bootstrap.py",
      "helpers/mooring_helper/keeper/__main__.py",
      "helpers/askpass.mjs",
      "docker/Dockerfile",
      "LICENSE",
      "dist/THIRD-PARTY-LICENSES",
    ];
    expect(shipped).toEqual(expect.arrayContaining(needed));
    expect(shipped.filter((path) => /^(src|test)\/|__pycache__/.test(path))).toEqual([]);
  });

  test("outside the checkout it lists and resumes a thread", async () => {
    const id = await vm.seed("claude", "app", "packed");
    expect(await laptop.must("app/mooring ls vm1")).toContain("packed");
    const terminal = laptop.terminal([laptop.path("app/mooring"), "resume", `vm1:${id}`]);
    await terminal.waitFor(`READY ${id}`);
    terminal.type("/exit\r");
    expect(await terminal.exit()).toBe(0);
    await laptop.must("test -x app/node_modules/mooring/helpers/askpass.mjs");
  });

  /** Installs it for the newest Node, which then lists and resumes a thread. Gives the path of the command. */
  async function installAndUse(npm: number, name: string, install: string): Promise<string> {
    const newest = await installed("newest");
    const registry = `${GUEST_CHECKOUT}/test/support/lab/guest/registry.mjs`;
    serving ??= laptop.spawn(["node", registry, "4873", GUEST_CHECKOUT, newest]).waitFor("listening");
    await serving;
    await laptop.write(".npmrc", "registry=http://127.0.0.1:4873\naudit=false\nupdate-notifier=false\n");
    const [prefix, tools] = [laptop.path(name), npm === 12 ? newest : await installed(`npm${npm}`)];
    const PATH = `${prefix}/bin:${tools}/node_modules/.bin:${newest}/bin:/usr/bin:/bin`;
    const env = { PATH, npm_config_prefix: prefix };
    expect(await laptop.must("node -v; npm -v", { env })).toMatch(new RegExp(`^v26\\..*\n${npm}\\.`));
    await laptop.must(install, { env });

    const id = await vm.seed("claude", "app", name);
    expect(await laptop.must("mooring ls vm1; mooring board items --json", { env })).toContain(name);
    const terminal = laptop.terminal(["mooring", "resume", `vm1:${id}`], { env });
    await terminal.waitFor(`READY ${id}`);
    terminal.type("/exit\r");
    expect(await terminal.exit()).toBe(0);
    return `${prefix}/bin/mooring`;
  }

  test.for(NPMS)("npm %i installs the tarball with scripts off, for the newest Node", async (npm, context) => {
    needs(context, "newest");
    const command = await installAndUse(npm, `tarball${npm}`, `${await documented("a tarball")} --ignore-scripts`);
    // Nothing was compiled, which Node 20 needs.
    expect(await laptop.run([command, "ls", "vm1"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^Mooring's SQLite is not installed for Node 20[^\n]*\n.*Node 22 or later/),
    });
  });

  if (process.env.ALL_INSTALLS) {
    test.for(NPMS)(
      "npm %i installs it from a git URL, with no compiler",
      { timeout: 900_000 },
      async (npm, context) => {
        needs(context, "newest");
        await laptop.must("rm -f /usr/bin/{make,cc,c++,gcc,g++}", { asRoot: true });
        // The lab's registry packs each library anew, so no checksum of the lock file would hold.
        await laptop.must(`rm -f mooring-*.tgz; [ ! -e origin ] || exit 0
        mkdir origin; tar -cC ${GUEST_CHECKOUT} --exclude={node_modules,dist,.git,.*_cache} . | tar -xC origin; cd origin
        sed -i '/"integrity"/d' package-lock.json
        git init -q; git add -A; git -c user.name=dev -c user.email=dev@laptop commit -qm all`);
        const url = `git+file://${laptop.path("origin")}`;
        await installAndUse(npm, `git${npm}`, (await documented("a git URL")).replace("GIT_URL", url));
      },
    );
  }

  test("the newest npm runs a harness's install script as the sandbox image calls it", async (context) => {
    needs(context, "newest");
    const newest = await installed("newest");
    const dockerfile = await readFile(join(CHECKOUT, "docker/Dockerfile"), "utf8");
    const [install] = /npm_config[^;]*\$PACKAGES/.exec(dockerfile) ?? [];
    const manifest = { name: "harness", version: "1.0.0", scripts: { postinstall: "touch ~/unpacked" } };
    await laptop.write("package/package.json", JSON.stringify(manifest));
    const PATH = `${newest}/node_modules/.bin:${newest}/bin:/usr/bin:/bin`;
    const env = {
      PATH,
      PACKAGES: "./harness.tgz",
      npm_config_prefix: laptop.path("image"),
      npm_config_offline: "true",
    };
    await laptop.must(`tar czf harness.tgz package; ${install}`, { env });
    expect(await laptop.exists("unpacked")).toBe(true);
  });

  test("the README's first command works in a checkout", async () => {
    const { scripts } = JSON.parse(await readFile(join(CHECKOUT, "package.json"), "utf8"));
    expect(await laptop.must(`${scripts.start} ls vm1 --json`, { cwd: GUEST_CHECKOUT })).toContain('"status":"ok"');
  });

  test("the library's example runs", async () => {
    await vm.seed("claude", "app", "newest MARK_library");
    const output = await laptop.must("cp node_modules/mooring/docs/examples/wrap-up.mjs .; node wrap-up.mjs vm1", {
      cwd: "app",
    });
    expect(output).toBe("newest MARK_library: GOT[Summarise this conversation.] SEEN[MARK_library]\nstarted");
  });

  test("the library refuses to list a misspelt harness, as ls does", async () => {
    const script = `const mooring = (await import("mooring")).createMooring();
      await mooring.list({ harness: "cluade" }).catch(({ code }) => console.log(code));
      mooring.close();`;
    expect(await laptop.must(["node", "--input-type=module", "-e", script], { cwd: "app" })).toBe("bad_usage");
  });

  test("a run that the library starts gets its token for the board", async () => {
    const id = await vm.seed("claude", "web", "first");
    await vm.must("git init -q web; git -C web remote add origin https://example.com/acme/web.git");
    await laptop.write("board/config.toml", '[board]\nrun_url = "http://laptop:7477"\n');
    const options = { cwd: "app", env: { MOORING_HOME: laptop.path("board") } };
    const script = `const mooring = (await import("mooring")).createMooring();
      console.log((await mooring.resume("vm1:${id}")).thread.run.id);
      mooring.close();`;
    const run = await laptop.must(["node", "--input-type=module", "-e", script], options);
    expect((await laptop.json(["board", "token", "ls"], options)).tokens).toMatchObject([{ run: { id: run } }]);
  });

  test("the library's types need nothing but themselves", async () => {
    const consumer = join(scratch, "consumer");
    await mkdir(join(consumer, "node_modules/mooring"), { recursive: true });
    await run("sh", ["-c", "tar xzf ../../../copy/*.tgz --strip-components=1"], {
      cwd: join(consumer, "node_modules/mooring"),
    });
    const code = `import { createMooring, type Thread } from "mooring";
      export const thread: Thread = await createMooring().restore("vm1:9c3b");
      // @ts-expect-error A limit is a number.
      createMooring().list({ limit: "1" });`;
    await writeFile(join(consumer, "use.mts"), code);
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2023", "--lib", "es2023", "use.mts"];
    expect(await run(join(CHECKOUT, "node_modules/.bin/tsc"), flags, { cwd: consumer })).toEqual({
      stdout: "",
      stderr: "",
    });
  });
});
