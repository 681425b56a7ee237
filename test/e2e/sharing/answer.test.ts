import { beforeAll, expect, test } from "vitest";
import type { Question } from "../../../src/core/question.js";
import { describeLab, eventually, GUEST_CHECKOUT, journal, releasedClient } from "../../support/lab/index.js";
import { Resident } from "../../support/resident/index.js";
import { refusal, useFleet } from "../../support/runs.js";

const [DOWN, DETACH, FOCUS_GAINED] = ["\x1b[B", "\x1c", "\x1b[I"];

// What real harnesses ask is answered in typing.test.ts, where they are running anyway.
describeLab("answering the stand-in's questions", (lab) => {
  const fleet = useFleet(lab);
  let resident: Resident;
  beforeAll(() => {
    resident = new Resident(fleet.laptop);
  });

  const questionOf = (name: string): Promise<Question> => eventually(() => resident.must("question", name));

  /** A run that asks: see `do_ask` in the stand-in. */
  async function asking(argument: string) {
    const { vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const name = `vm1:${id}`;
    const { thread } = await resident.must("resume", name, {});
    await resident.must("send", name, `/ask ${argument}`, {});
    const question = await questionOf(name);
    const own = async () => (await journal(vm)).filter((entry) => entry.thread === id);
    const earlier = await own();
    const since = async () => (await own()).slice(earlier.length);
    return {
      name,
      question,
      run: thread.run.id as string,
      pid: earlier.at(-1)?.pid as number,
      keys: async () => (await since()).map((entry) => (entry.event === "input" ? entry.bytes : "")).join(""),
      answers: async () => (await since()).flatMap((entry) => (entry.event === "answer" ? entry.choice : [])),
    };
  }

  test("a person sees the question first, and the answer is logged", async () => {
    const { laptop } = fleet;
    const { name, question, keys, answers } = await asking("1");
    const peeked = await laptop.mooring(["peek", name]);
    expect(peeked.stderr).toContain("│ Do you want to proceed?\n1  Yes\n2  Yes, always\n3  No\n");
    expect(peeked.stderr).toContain(`CHOICE --question ${question.id}`);
    expect(await refusal(laptop, ["answer", name, "1"])).toMatchObject({ status: 2, code: "confirmation_required" });
    expect(await resident.call("answer", name, question.id, "4")).toMatchObject({ code: "bad_usage" });

    const terminal = laptop.terminal(["mooring", "answer", name, "3"]);
    expect(await terminal.waitFor('Answer 3, "No"? [y/N]')).toContain("Do you want to proceed?");
    expect(await keys()).toBe("");
    terminal.type("y\r");
    expect(await terminal.exit()).toBe(0);
    expect(await answers()).toEqual(["No"]);

    const late = await refusal(laptop, ["answer", name, "3", "--question", question.id]);
    expect(late).toMatchObject({ status: 3, code: "refused" });
    expect(await keys()).toBe(`${DOWN}${DOWN}\r`);
    const { events } = await laptop.json(["log", name]);
    expect(events.filter(({ action }: { action: string }) => action === "answer")).toMatchObject([
      { client: expect.stringContaining("@laptop"), detail: `choice 3 (No) of question ${question.id}` },
    ]);
  });

  test("of racing answers one is given, and none reaches the same question asked again", async () => {
    const { name, question, answers } = await asking("2");
    const outcomes = await Promise.all([..."123123"].map((key) => resident.call("answer", name, question.id, key)));
    const given = outcomes.filter(({ code }) => code !== "refused");
    expect(given).toMatchObject([{ question }]);
    expect(await answers()).toEqual([given[0].choice.label]);

    const next = await questionOf(name);
    expect(next).toEqual({ ...question, id: expect.not.stringMatching(question.id) });
    await resident.must("answer", name, next.id, "2");
    expect(await answers()).toEqual([given[0].choice.label, "Yes, always"]);
    expect(await resident.must("question", name)).toBeNull();
  });

  test("a request that is repeated after a lost link answers once", async () => {
    const { question, run, keys } = await asking("2");
    const params = { sandbox: null, run, key: "a1", client: { name: "me" }, question: question.id, choice: "1" };
    const code =
      "import json, sys; from mooring_helper.ops.questions import answer as a; print(a(json.load(sys.stdin)))";
    const request = () =>
      fleet.vm.must(["python3", "-B", "-c", code], { cwd: `${GUEST_CHECKOUT}/helpers`, input: JSON.stringify(params) });
    const replies = [...(await Promise.all([request(), request()])), await request()];
    expect(replies).toEqual(Array(3).fill(expect.stringContaining("'kind': 'answered'")));
    expect(await keys()).toBe("\r");
  });

  test("nobody answers beside a person, whose key closes the question, though their window does not", async () => {
    const { name, question, keys } = await asking("1");
    const person = fleet.desktop.terminal(["mooring", "resume", name], { rows: 20, cols: 50 });
    await person.waitFor("proceed?");
    person.type(FOCUS_GAINED);
    await eventually(async () => expect(await keys()).toBe(FOCUS_GAINED));
    expect(await questionOf(name)).toEqual(question);
    expect(await resident.call("answer", name, question.id, "1")).toMatchObject({ code: "held" });

    person.type(DOWN);
    await person.waitFor("❯ 2.");
    person.type(DETACH);
    await person.exit();
    expect(await resident.call("answer", name, question.id, "1")).toMatchObject({ code: "refused" });
    expect(await keys()).toBe(FOCUS_GAINED + DOWN);
    expect(await resident.must("answer", name, (await questionOf(name)).id, "1")).toMatchObject({
      choice: { label: "Yes" },
    });
  });

  test("a question that the harness withdraws and asks again is another", async () => {
    const { name, question, pid, keys } = await asking("1");
    await fleet.vm.must(["kill", "-USR1", String(pid)]);
    await eventually(async () => expect(await resident.peek(name)).not.toContain("proceed?"));
    await fleet.vm.must(["kill", "-USR1", String(pid)]);
    expect((await questionOf(name)).id).not.toBe(question.id);
    expect(await resident.call("answer", name, question.id, "1")).toMatchObject({ code: "refused" });
    expect(await keys()).toBe("");
  });

  // Each of these waits until the keeper gives up.
  test.concurrent("a question that is answered, but still on the screen, gets no second key", async () => {
    const { name, question, keys } = await asking("1 ~/never");
    expect(await resident.call("answer", name, question.id, "1")).toMatchObject({ code: "unknown_state" });
    const stale = await questionOf(name);
    expect(await resident.call("answer", name, stale.id, "1")).toMatchObject({ code: "refused" });
    await fleet.vm.write("never", "");
    await resident.must("send", name, "next", {});
    await eventually(async () => expect(await resident.peek(name)).toContain("GOT[next]"));
    expect(await keys()).toBe("\r\x1b[200~ next \x1b[201~\r");
  });

  test.concurrent("a key that the harness does not read is taken back", async () => {
    const { name, question, pid, keys } = await asking("1");
    await fleet.vm.must(["kill", "-USR2", String(pid)]);
    await eventually(async () => expect(await resident.peek(name)).toContain("DEAF"));
    expect(await resident.call("answer", name, question.id, "1")).toMatchObject({ code: "refused" });
    await fleet.vm.write(`hears-${pid}`, "");
    await resident.must("answer", name, (await questionOf(name)).id, "2");
    expect(await keys()).toBe(`${DOWN}\r`);
  });

  test("a keeper of the release offers no question, and is given no answer", async () => {
    const old = await releasedClient(lab, "old");
    const name = `vm1:${await fleet.vm.seed("claude", "app", "first")}`;
    await old.must(["mooring", "resume", name, "--detach"]);
    expect(await resident.must("question", name)).toBeNull();
    expect(await resident.call("answer", name, "q1", "1")).toMatchObject({
      code: "refused",
      message: expect.stringContaining("An older Mooring"),
    });
  });
});
