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

  test("with the same key and other text is refused, and names the key as the cause", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const send = (text: string) => ["send", `vm1:${id}`, text, "--key", "nightly", "--wait"];
    const { reply } = await laptop.json(send("one"));
    expect(await refusal(laptop, send("other"))).toEqual({
      status: 2,
      code: "bad_usage",
      message: expect.stringContaining("key was already used for other text"),
      hint: "Give each request a --key of its own.",
    });
    expect(await laptop.json(send("one"))).toMatchObject({ reply });
    expect(await turns(vm, id)).toEqual(["first", "one"]);
  });
});
