import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { describeLab, GUEST_CHECKOUT } from "../../support/lab/index.js";
import { CHECKOUT } from "../../support/lab/paths.js";

const folder = join(CHECKOUT, "test/helper");
const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => /\btest_\w+\.py$/.test(file));

describeLab("the helper's unit tests, on Python 3.8", (lab) => {
  test.each(files)("%s", async (file) => {
    const module = basename(file, ".py");
    const host = await lab.host(module.replaceAll("_", "-"), { harnesses: [], python: "3.8" });
    const folders = ["helpers", "test/helper", `test/helper/${dirname(file)}`];
    const PYTHONPATH = folders.map((one) => `${GUEST_CHECKOUT}/${one}`).join(":");
    const { status, stderr } = await host.run(["python3", "-m", "unittest", module], { env: { PYTHONPATH } });
    expect(status, stderr).toBe(0);
    expect(stderr).toMatch(/^Ran [1-9]\d* tests?/m);
  });
});
