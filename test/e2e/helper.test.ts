import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeLab, GUEST_CHECKOUT } from "../lab/index.js";
import { CHECKOUT } from "../lab/paths.js";

const folder = join(CHECKOUT, "test/helper");
const files = existsSync(folder) ? readdirSync(folder).filter((file) => /^test_\w+\.py$/.test(file)) : [];

describeLab("the helper's unit tests, on Python 3.8", (lab) => {
  test.each(files)("%s", async (file) => {
    const module = file.replace(/\.py$/, "");
    const host = await lab.host(module.replaceAll("_", "-"), { harnesses: [], python: "3.8" });
    const PYTHONPATH = `${GUEST_CHECKOUT}/helpers:${GUEST_CHECKOUT}/test/helper`;
    const { status, stderr } = await host.run(["python3", "-m", "unittest", module], { env: { PYTHONPATH } });
    expect(status, stderr).toBe(0);
    expect(stderr).toMatch(/^Ran [1-9]\d* tests?/m);
  });
});
