import { expect, test } from "vitest";
import type { Prompt } from "../../../src/core/prompt.js";
import { describeLab, eventually, GUEST_CHECKOUT } from "../../support/lab/index.js";
import { turns, useFleet } from "../../support/runs.js";

const [THREADS, EACH] = [4, 50];
const DETACH = "\x1c";

const SENDER = `import { createMooring } from "${GUEST_CHECKOUT}/dist/index.js";
const mooring = createMooring();
for (const [thread, text] of JSON.parse(process.argv[1])) await mooring.send(thread, text);
mooring.close();`;

describeLab("prompts among people", (lab) => {
  const fleet = useFleet(lab);

  test("200 sends while people attach, type and detach arrive once, alone and in order", async () => {
    const { laptop, desktop, vm } = fleet;
    const ids: string[] = [];
    for (let count = 0; count < THREADS; count++) ids.push(await vm.seed("claude", "app", "first"));
    for (const id of ids) await laptop.must(["mooring", "resume", `vm1:${id}`, "--detach"]);
    const texts = Array.from({ length: EACH }, (_, n) => (n % 2 ? `delete the\nbranch ${n}` : `${n} do not`));
    const orders = texts.flatMap((text) => ids.map((id) => [`vm1:${id}`, text]));
    const sender = desktop.spawn(["node", "--input-type=module", "-e", SENDER, JSON.stringify(orders)]);

    const sent = async (id: string) => (await turns(vm, id)).filter((text) => !/^(first|person)/.test(text));
    /** Each visit waits for another prompt to get through, and so tends to come while the next is being typed. */
    async function visit(id: string): Promise<string[]> {
      const typed: string[] = [];
      for (let round = 0, arrived = 0; arrived < EACH; round++) {
        const person = laptop.terminal(["mooring", round % 3 ? "resume" : "takeover", `vm1:${id}`]);
        await person.waitFor(/^>/m);
        if (round % 2) {
          typed.push(`person ${round}`);
          person.type(`person ${round}\r`);
          await person.waitFor(`GOT[person ${round}]`);
        }
        const before = (await sent(id)).length;
        person.type(DETACH);
        expect(await person.exit()).toBe(0);
        await eventually(async () => {
          arrived = (await sent(id)).length;
          return arrived > before || arrived === EACH;
        });
      }
      return typed;
    }
    const typed = await Promise.all(ids.map(visit));

    expect(await sender.exited).toMatchObject({ status: 0 });
    for (const [at, id] of ids.entries()) {
      expect(await sent(id)).toEqual(texts);
      expect((await turns(vm, id)).filter((text) => text.startsWith("person"))).toEqual(typed[at]);
      await eventually(async () => {
        const { prompts } = await desktop.json<{ prompts: Prompt[] }>(["send", `vm1:${id}`, "--list"]);
        expect(prompts.map(({ state }) => state)).toEqual(texts.map(() => "done"));
      });
    }
  }, 400_000);
});
