import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeLab, GUEST_CHECKOUT, needs } from "../../support/lab/index.js";
import { findObstacle } from "../../support/lab/obstacle.js";
import { CHECKOUT } from "../../support/lab/paths.js";

const folder = join(CHECKOUT, "test/helper");
const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => /\btest_\w+\.py$/.test(file));

describeLab("the helper's unit tests, on Python 3.8", (lab) => {
  test.for(files)("%s", async (file, context) => {
    if (file === "test_interpreter.py") needs(context, "python38");
    const module = basename(file, ".py");
    const host = await lab.host(module.replaceAll("_", "-"), { harnesses: [], python: "3.8" });
    const folders = ["helpers", "test/helper", `test/helper/${dirname(file)}`];
    const PYTHONPATH = folders.map((one) => `${GUEST_CHECKOUT}/${one}`).join(":");
    const { status, stderr } = await host.run(["python3", "-m", "unittest", module], { env: { PYTHONPATH } });
    expect(status, stderr).toBe(0);
    expect(stderr).toMatch(/^Ran [1-9]\d* tests?/m);
  });
});

if (findObstacle()) {
  test.each(files.filter((file) => file !== "test_interpreter.py"))(
    "with no lab, what touches no process in %s",
    (file) => {
      const HOME = mkdtempSync(join(tmpdir(), "mooring-home-"));
      onTestFinished(() => rmSync(HOME, { recursive: true }));
      const PYTHONPATH = [join(CHECKOUT, "helpers"), folder, join(folder, dirname(file))].join(":");
      const argv = ["-B", "-m", "without_processes", basename(file, ".py")];
      const { status, stderr, error } = spawnSync("python3", argv, {
        env: { PATH: process.env.PATH, HOME, PYTHONPATH },
      });
      expect(status, String(error ?? stderr)).toBe(0);
    },
  );
}
