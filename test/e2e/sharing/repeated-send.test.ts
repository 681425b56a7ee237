import { expect, test } from "vitest";
import { describeLab } from "../../support/lab/index.js";
import { refusal, turns, useFleet } from "../../support/runs.js";

describeLab("a send that is repeated", (lab) => {
  const fleet = useFleet(lab);

  test("does not acknowledge a prompt that was cancelled meanwhile", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const send = ["send", `vm1:${id}`];
    await laptop.json([...send, "/busy ~/finish"]);
    const { prompt } = await laptop.json([...send, "dropped", "--key", "nightly"]);
    await laptop.json([...send, "--cancel", prompt.id]);
    expect(await refusal(laptop, [...send, "dropped", "--key", "nightly"])).toMatchObject({ status: 3 });
    await vm.write("finish", "");
    await laptop.must(["mooring", ...send, "last", "--wait"]);
    expect(await turns(vm, id)).toEqual(["first", "busy until ~/finish", "last"]);
  });
});
