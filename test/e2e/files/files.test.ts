import { beforeAll, describe, expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import {
  claude,
  describeLab,
  eventually,
  type Host,
  journal,
  type Machine,
  standIn,
  type Terminal,
} from "../../support/lab/index.js";
import { refusal, STATE } from "../../support/runs.js";
import { imitateMac, makePng, startWayland, startX11 } from "./support.js";

const [DETACH, CTRL_V] = ["\x1c", "\x16"];
const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;

describeLab("files and images", (lab) => {
  let laptop: Machine;
  /** With real Claude Code, and a sandbox. */
  let vm: Host;
  /** With the stand-in. */
  let plain: Host;
  let engine: LabEngine;
  let [thread, boxed] = ["", ""];
  let boxedTerminal: Terminal;

  beforeAll(async () => {
    [laptop, vm, plain] = await Promise.all([
      lab.client("laptop"),
      lab.host("vm1", { harnesses: [claude], python: "3.8" }),
      lab.host("vm2", { harnesses: [standIn] }),
    ]);
    thread = `vm2:${await plain.seed("claude", "app", "first")}`;
    engine = await LabEngine.start(vm);
    await laptop.must("mooring sandbox create vm1:box");
    const env = await engine.configure("box", claude);
    const variables = Object.keys(env).flatMap((name) => ["--env", name]);
    const where = ["--host", "vm1", "--sandbox", "box", "--unattended", ...variables];
    boxedTerminal = laptop.terminal(["mooring", "new", "claude", ...where, "--prompt", "MARK_box"], { env });
    await boxedTerminal.waitFor("SEEN[MARK_box]");
    boxed = await eventually(async () => (await laptop.json(["ls", "vm1"])).threads[0]?.ref ?? null);
  });

  describe("cp", () => {
    const tree = (machine: Machine, folder: string) =>
      machine.must(`cd '${folder}'; find . -printf '%p %y %m %l\\n' | sort; find . -type f -exec md5sum {} + | sort`);

    test("carries files and folders both ways, with their modes, inner links and odd names", async () => {
      await laptop.must(`mkdir -p out/kit/{empty,sub} back; cd out; printf secret >.env; chmod 600 .env
        echo dash >-rf; echo x >'kit/it'\\''s é $(x)'; echo x >kit/$'new\\nline'; : >kit/sub/none
        head -c 3000000 /dev/urandom >kit/run; chmod 755 kit/run; ln -s ../run kit/sub/link`);
      const names = [".env", "-rf", "kit/"];
      const { files } = await laptop.json(["cp", "--to", thread, "--", ...names], { cwd: "out" });
      expect(files).toHaveLength(6);
      expect(files).toContainEqual({ path: plain.path("app/kit/run"), bytes: 3_000_000 });
      expect(await tree(plain, "app")).toBe(await tree(laptop, "out"));

      // As the user's shell would have expanded ~/app/kit.
      const typed = [".env", "-rf", laptop.path("app/kit")];
      const back = await laptop.json(["cp", "--from", thread, "--dir", "back", "--", ...typed]);
      expect(back.files).toContainEqual({ path: laptop.path("back/.env"), bytes: 6 });
      expect(await tree(laptop, "back")).toBe(await tree(laptop, "out"));
    });

    test.each(["to", "from"])("overwrites nothing unasked on its way %s a thread", async (way) => {
      const [source, target] = way === "to" ? [laptop, plain] : [plain, laptop];
      await source.must(`mkdir -p app/${way}; cd app/${way}; echo same >a; echo new >b; echo new >c; echo new >d`);
      await target.must(
        `mkdir -p app/${way}; cd app/${way}; echo same >a; echo old >b; echo kept >~/aim; ln -s ~/aim c`,
      );
      const copy = (...flags: string[]) => laptop.mooring(["cp", way, `--${way}`, thread, ...flags], { cwd: "app" });
      await laptop.must("mkdir -p app");
      const refused = await copy();
      expect(refused).toMatchObject({ status: 3, stderr: expect.stringMatching(/2 files.*\n.*\/b\n.*\/c\n.*--force/) });
      expect(await target.must(`cd app/${way}; ls -A; cat b`)).toBe("a\nb\nc\nold");
      expect((await copy("--force")).stderr).toMatch(/^Copied 3 files \(12 B\) to .*\. 1 more was there already\.\n$/);
      expect(await target.must(`cd app/${way}; cat a b c d ~/aim`)).toBe("same\nnew\nnew\nnew\nkept");
    });

    test("names the cause of each bad request", async () => {
      await laptop.must("mkdir -p bad/{one,two}; cd bad; touch one/x two/x clash");
      await plain.must("mkdir app/clash");
      const cases: [string[], number, RegExp][] = [
        [["bad/clash"], 2, /Which way/],
        [["bad/nothing", "--to", thread], 4, /bad\/nothing does not exist/],
        [["nothing", "--from", thread], 4, /On vm2, .*app\/nothing does not exist/],
        [["bad/one/x", "bad/two/x", "--to", thread], 2, /would both be copied to x/],
        [["bad/clash", "--to", thread, "--force"], 3, /app\/clash on vm2 is a folder/],
        [["bad/clash", "--to", thread, "--dir", "nowhere"], 2, /app\/nowhere is not a directory/],
      ];
      for (const [args, status, message] of cases) {
        expect(await refusal(laptop, ["cp", ...args])).toMatchObject({
          status,
          message: expect.stringMatching(message),
        });
      }
    });

    test("follows none of a sandbox's links, and leaves its .git behind", async () => {
      await vm.must(`mkdir private; echo secret >private/key; cd ${engine.folder("box", "work")}; mkdir -p site/.git
        echo page >site/index; echo evil >site/.git/config; mkfifo site/pipe; ln -s index site/home
        ln -s ~/private site/out; ln -s ../../../../../../../private/key site/up; ln -s ~/private/key key`);
      const { status, stderr } = await laptop.mooring(["cp", "site", "--from", boxed]);
      expect([status, stderr.match(/(?<=^warning: \/work\/site\/)\S+/gm)]).toEqual([0, [".git", "out", "pipe", "up"]]);
      expect(await laptop.must("ls -A site; cat site/home")).toBe("home\nindex\npage");
      for (const path of ["key", "site/out/key", vm.path("private/key")]) {
        expect(await refusal(laptop, ["cp", path, "--from", boxed])).toMatchObject({
          message: expect.stringMatching(/link/),
        });
      }
      expect(await laptop.exists("key")).toBe(false);

      await laptop.must("mkdir -p mine/site/out; echo mine | tee mine/key >mine/site/out/key");
      expect(await refusal(laptop, ["cp", "mine/site", "--to", boxed, "--force"])).toMatchObject({ status: 3 });
      expect(await refusal(laptop, ["cp", "mine/key", "--to", boxed, "--dir", "site/out"])).toMatchObject({
        status: 2,
      });
      const { files } = await laptop.json(["cp", "mine/key", "--to", boxed, "--force"]);
      expect(files).toEqual([{ path: "/work/key", bytes: 5 }]);
      expect(await engine.docker("exec", await engine.container("box"), "cat", "/work/key")).toBe("mine");
      expect(await vm.must("ls private; cat private/key")).toBe("key\nsecret");
    });

    test("refuses a file that the disk has no room for, and leaves no part of it", async () => {
      await Promise.all([laptop.smallDisk("small", 1024), plain.smallDisk("small", 1024)]);
      await plain.must("truncate -s 1T app/sparse");
      const full = { status: 1, code: "disk_full" };
      expect(await refusal(laptop, ["cp", "sparse", "--from", thread, "--dir", "small"])).toMatchObject(full);
      expect(await refusal(laptop, ["cp", "out/kit/run", "--to", thread, "--dir", "~/small"])).toMatchObject(full);
      expect(await laptop.must("ls -A small")).toBe("");
      expect(await plain.must("ls -A small")).toBe("");
    });
  });

  describe("a dropped image", () => {
    async function reachesTheModel(terminal: Terminal, place: string, mark: string): Promise<void> {
      const image = makePng();
      await laptop.write("Desktop/Screen Shot.png", image);
      terminal.paste(`${laptop.home}/Desktop/Screen\\ Shot.png `);
      await terminal.waitFor("[Image #1]");
      expect(terminal.raw()).toContain(`mooring: sent Screen Shot.png to ${place}.`);
      await terminal.submit(mark);
      const { body, marks } = await vm.mock.waitForRequest(mark);
      expect(JSON.stringify(body)).toContain(image.toString("base64"));
      // Had the paste been submitted, it would have had a turn of its own.
      expect(body.messages.filter(({ role }: { role: string }) => role === "assistant")).toHaveLength(marks.length - 1);
      terminal.type(DETACH);
      expect(await terminal.exit()).toBe(0);
    }

    test("reaches the model through real Claude Code on a host", async () => {
      const directory = await vm.prepare("app");
      const terminal = laptop.terminal([
        "mooring",
        "new",
        "claude",
        "--host",
        "vm1",
        "--dir",
        directory,
        "-p",
        "MARK_a",
      ]);
      await terminal.waitFor("SEEN[MARK_a]");
      await reachesTheModel(terminal, "vm1", "MARK_host");
    });

    test("reaches the model through real Claude Code in a sandbox", () =>
      reachesTheModel(boxedTerminal, "vm1:box", "MARK_sandbox"));

    test("is private, and gone after seven days", async () => {
      const folders = `${STATE}/images ${engine.folder("box", "tools/images")}`;
      expect(await vm.must(`find ${folders} -printf '%m\\n'`)).toBe("700\n600\n700\n600");
      await vm.must(`for folder in ${folders}; do
        touch -d '169 hours ago' $folder/*; touch -d '167 hours ago' $folder/young.png; done`);
      await laptop.must("mooring ls vm1");
      await eventually(async () =>
        expect(await vm.must(`find ${folders} -type f -printf '%f '`)).toBe("young.png young.png "),
      );
    });
  });

  test("a thread in a sandbox is forked there", async () => {
    const { thread: copy } = await laptop.json(["fork", boxed, "--detach", "--unattended"], {
      env: engine.variablesOf(claude),
    });
    expect(copy).toMatchObject({ sandbox: "box", directory: "/work", state: "running" });
    expect(await laptop.must(["mooring", "send", copy.ref, "MARK_fork", "--wait"])).toMatch(
      /SEEN\[MARK_box,.*MARK_fork]/,
    );
  });

  describe("while attached", () => {
    /** The stand-in on a terminal. `got` waits for all that it has read since the last call. */
    async function attach(env: Record<string, string> = {}) {
      const read = async () => (await journal(plain, "input")).map(({ bytes }) => bytes).join("");
      const terminal = laptop.terminal(["mooring", "takeover", thread], { env });
      await eventually(() => terminal.modes().bracketedPasteMode);
      let start = (await read()).length;
      const got = async (): Promise<string> => {
        terminal.type("§");
        const [keys = ""] = await eventually(async () => /^.*(?=\xc2\xa7)/s.exec((await read()).slice(start)));
        start += keys.length + 2;
        return Buffer.from(keys, "latin1").toString();
      };
      return { terminal, got };
    }

    /** The content of the file that a paste names on the host. */
    async function contentOf(paste: string): Promise<Buffer> {
      const [, path = ""] = /^\x1b\[200~(\/[^\x1b]+)\x1b\[201~$/.exec(paste) ?? [];
      return Buffer.from(await plain.must(["base64", path]), "base64");
    }

    test.each([
      ["X11", startX11],
      ["Wayland", startWayland],
      ["a Mac", imitateMac],
    ])("Ctrl-V on %s sends the clipboard's image, and otherwise passes as it is", async (_, start) => {
      const desktop = await start(laptop);
      const { terminal, got } = await attach(desktop.env);
      const press = (key: string): Promise<string> => {
        terminal.type(key);
        return got();
      };
      await desktop.copy("text/plain", "words");
      expect(await press(CTRL_V)).toBe(CTRL_V);

      const [image, file] = [makePng(), makePng()];
      await desktop.copy("image/png", image);
      expect(await contentOf(await press(CTRL_V))).toEqual(image);
      expect(terminal.raw()).toContain("mooring: sent the clipboard's image to vm2.");

      await laptop.write("copied file.png", file);
      await desktop.copy("text/uri-list", `file://${laptop.home}/copied%20file.png\r\n`);
      expect(await contentOf(await press("\x1b[118;5u"))).toEqual(file);
    });

    test("the code for images is loaded only once one is pasted", async () => {
      const spy = `const fs = require("fs"), read = fs.readFileSync;
        fs.readFileSync = (path, how) => (/cjs$/.test(path) && fs.appendFileSync("loaded", read(path)), read(path, how));`;
      await laptop.write("spy.cjs", spy);
      await laptop.write("one.png", makePng());
      const { terminal, got } = await attach({ NODE_OPTIONS: `--require ${laptop.path("spy.cjs")}` });
      const hasLoaded = async () => (await laptop.sh("grep -qE 'wl-paste|keep_image' loaded")).status === 0;
      terminal.paste("/etc/hosts");
      expect(await got()).toBe(pasted("/etc/hosts"));
      expect(await hasLoaded()).toBe(false);
      terminal.paste(laptop.path("one.png"));
      await got();
      expect(await hasLoaded()).toBe(true);
    });

    // The link stays slow, so these come last.
    describe("over a slow link", () => {
      beforeAll(async () => {
        await laptop.write("large.png", makePng(1500));
        await lab.throttle([laptop], 4000);
      });

      const hasNoDraft = (machine: Machine, folder: string) =>
        eventually(async () => expect(await machine.must(["find", folder, "-name", ".mooring-*"])).toBe(""));

      test("a takeover during the upload gets neither the path nor the keys behind it", async () => {
        const [desktop, { terminal }] = await Promise.all([lab.client("desktop"), attach()]);
        const before = (await journal(plain, "input")).length;
        terminal.type(`${pasted(laptop.path("large.png"))}late\r`);
        await terminal.waitFor(/sending large.png, \d+%/);
        const other = desktop.terminal(["mooring", "takeover", thread]);
        expect(await terminal.exit()).toBe(3);
        await eventually(() => other.modes().bracketedPasteMode);
        other.type("!");
        await eventually(async () =>
          expect((await journal(plain, "input")).slice(before)).toMatchObject([{ bytes: "!" }]),
        );
        await hasNoDraft(plain, `${STATE}/images`);
      });

      test("cp shows its progress, and Ctrl-C leaves no part of a file", async () => {
        await plain.must("head -c 9000000 /dev/urandom >app/video");
        await lab.throttle([plain], 4000);
        const terminal = laptop.terminal(["mooring", "cp", "video", "--from", thread]);
        await terminal.waitFor(/Copying \d.* of 9.0 MB: video/);
        terminal.type("\x03");
        await terminal.exit();
        expect(terminal.screen()).toContain(`mooring cp --from ${thread} -- video`);
        expect(await laptop.exists("video")).toBe(false);
        await hasNoDraft(laptop, ".");
      });
    });
  });
});
