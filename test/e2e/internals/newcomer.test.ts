import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { describeLab, GUEST_CHECKOUT, type Machine } from "../../support/lab/index.js";

const ROOT = { asRoot: true };

describeLab("npm test on a newcomer's machine", (lab) => {
  /** Runs the helper's tests of two files, and gives what became of each. */
  async function runTests(machine: Machine, asRoot: boolean) {
    const chosen = ["internals/helper", "-t", "test_interpreter|test_wire_frames"];
    const flags = ["--configLoader=runner", "--no-cache", "--reporter=verbose"];
    const options = { cwd: GUEST_CHECKOUT, asRoot, env: { NO_COLOR: "1" } };
    const { status, stdout, stderr } = await machine.run(["npm", "test", "--", ...chosen, ...flags], options);
    expect(status, stdout + stderr).toBe(0);
    return stdout + stderr;
  }

  test("without root it says why the lab is skipped, and runs the helper's tests that touch no process", async () => {
    const output = await runTests(await lab.client("plain"), false);
    expect(output).toContain("Skipping the tests in test/e2e: the lab needs root");
    expect(output).toMatch(/✓ .* with no lab, what touches no process in wire\/test_wire_frames\.py/);
  });

  test("without micromamba it runs the lab, and skips by name what needs that", async () => {
    const machine = await lab.client("rooted");
    await machine.write("/var/lib/dpkg/status", readFileSync("/var/lib/dpkg/status"), ROOT);
    // It builds the command, and other tests are using the checkout's.
    const layers = `lowerdir=${GUEST_CHECKOUT},upperdir=/run/upper,workdir=/run/work`;
    await machine.must(`mkdir /run/upper /run/work; mount -t overlay overlay -o ${layers} ${GUEST_CHECKOUT}`, ROOT);
    await machine.must("rm -f /usr/bin/micromamba", ROOT);
    const output = await runTests(machine, true);
    expect(output).toMatch(/Without micromamba, the tests of .*python38.* are skipped/);
    expect(output).toMatch(/↓ .* test_interpreter\.py.*micromamba is missing, and installs python38/);
    expect(output).toMatch(/✓ .* on Python 3\.8 > wire\/test_wire_frames\.py/);
  });
});
