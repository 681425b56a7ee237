import { type Api, SILENT } from "../../api/api.js";
import { hasCode, MooringError, toMooringError } from "../../core/errors.js";
import { checkName, nameThread } from "../../core/names.js";
import { counted, plainText } from "../../core/text.js";
import { isInUse, type Thread } from "../../core/thread.js";
import type { Action } from "../../terminal/picker/commands.js";
import { Asking, Confirmation, Form, Page } from "../../terminal/picker/dialogs.js";
import type { Line } from "../../terminal/picker/lines.js";
import type { Picker } from "../../terminal/picker/picker.js";
import type { Context } from "../context.js";
import { readPlace } from "../options/place.js";
import { renderDiff } from "../print/diff.js";
import { Output } from "../print/output.js";
import { inKeys, type List, type PickerSessions } from "./pick-sessions.js";

const DIFF_TONES: Record<string, Line["tone"]> = { 1: "bold", 31: "red", 32: "green", 36: "cyan" };

/** What the picker's keys do. */
export class PickerActions {
  /** For work during which the picker keeps the screen. */
  private readonly quiet: Api;
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(
    private readonly context: Context,
    private readonly picker: Picker,
    private readonly sessions: PickerSessions,
    private readonly list: List,
  ) {
    this.quiet = context.api.with(SILENT);
  }

  async perform(action: Action | "refresh"): Promise<void> {
    const justLeft = this.sessions.takeJustLeft();
    const { selected, marked } = this.picker.choices;
    if (action === "refresh") return this.refresh();
    if (action === "next") return this.sessions.goToNext(justLeft);
    if (action === "new") return this.startNew(selected);
    if (action === "stop" || action === "pin" || action === "rm") {
      const threads = marked.length > 0 ? marked : selected ? [selected] : [];
      if (threads.length > 0) await this[action](threads);
    } else if (selected) await this[action](selected);
  }

  /** Resolves when the changes that were begun are done. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.underWay);
  }

  private resume(thread: Thread): Promise<void> {
    return this.sessions.resume(thread);
  }

  private takeover({ ref }: Thread): Promise<void> {
    return this.sessions.enter((api, screen) => api.runs.takeOver(ref, { screen, args: [] }));
  }

  private async startNew(near: Thread | undefined): Promise<void> {
    const host = near?.host ?? this.picker.hosts[0]?.name ?? "local";
    const directory = near?.sandbox === null ? near.directory : null;
    const fields = [
      { label: "name", value: "", hint: "(none)" },
      { label: "harness", value: near?.harness ?? "", hint: "(such as claude or codex)" },
      { label: "where", value: directory ? `${host}:${directory}` : host, hint: "(HOST or HOST:DIR)" },
      { label: "prompt", value: "", hint: "(none)" },
      { label: "worktree", value: "", hint: "(none; or a name, for a branch of its own)" },
    ];
    let hasStarted = false;
    await this.fillIn(
      new Form("Start an agent", fields, "start"),
      () => !hasStarted,
      (values) => {
        const [name, harness, place, prompt, worktree] = values.map((value) => value || undefined);
        const options = { ...readPlace(place, {}), name, harness, prompt, worktree, args: [], hints: true };
        return this.sessions.enter(async (api, screen) => {
          const running = await api.runs.start({ ...options, screen });
          hasStarted = true;
          return running;
        });
      },
    );
  }

  private async watch({ ref }: Thread): Promise<void> {
    const { watchThread } = await import("../commands/watch.js");
    await this.leaveFor((context) => watchThread(context, ref));
  }

  private async rm(threads: Thread[]): Promise<void> {
    const refs = threads.map(({ ref }) => ref);
    const live = threads.filter(isInUse);
    const stop = live.length > 0;
    if (stop && !(await this.confirm(`Stop ${counted(live.length, "agent")} as part of the delete?`, live))) return;
    await this.leaveFor(async (context) => (await import("../commands/rm.js")).remove(context, refs, { stop }));
    this.picker.choices.unmark();
  }

  private async shell({ ref }: Thread): Promise<void> {
    await this.picker.away(async () => {
      const { runShell } = await import("./shell.js");
      await runShell((terminal) => this.context.api.work.shell(ref, { command: [], env: undefined, terminal }));
    });
  }

  private async diff(thread: Thread): Promise<void> {
    const name = nameThread(thread);
    const changes = await this.picker.wait(`Reading the changes of ${name}…`, (signal) =>
      this.quiet.with({ signal }).work.diff(thread.ref, false),
    );
    if (!changes) return;
    if (!changes.diff) return this.picker.tell(`${name} has changed nothing.`);
    const lines = renderDiff(changes.diff.trimEnd(), true)
      .split("\n")
      .map((line) => ({ text: plainText(line), tone: DIFF_TONES[/^\x1b\[(\d+)m/.exec(line)?.[1] ?? ""] }));
    await this.picker.ask(new Page(`Changes of ${name}`, lines));
  }

  private async answer(thread: Thread): Promise<void> {
    const name = nameThread(thread);
    const asked = await this.picker
      .wait(`Reading the question of ${name}…`, (signal) => this.quiet.with({ signal }).answers.find(thread.ref))
      .catch(inKeys);
    const choice = asked && (await this.picker.ask(new Asking(`${name} asks`, asked.question)));
    if (!choice) return;
    await this.change(`Answering ${name}…`, async () => {
      const answered = await this.quiet.answers.answer(thread.ref, { question: asked.question.id, choice });
      return `Answered ${name}: ${answered.choice.label}`;
    });
  }

  private async rename(thread: Thread): Promise<void> {
    const field = { label: "name", value: thread.name ?? "", hint: "(none)" };
    const isMistyped = (error: unknown): boolean => hasCode(error, "bad_usage");
    await this.fillIn(new Form(`Name ${nameThread(thread)}`, [field], "save"), isMistyped, async ([typed]) => {
      const name = typed ? checkName(typed) : null;
      const warnings: string[] = [];
      const { marks } = this.quiet.with({ notify: (line) => warnings.push(line) });
      await this.change("Naming…", () => marks.rename(thread.ref, name).then(() => warnings.join("\n")));
    });
  }

  private async pin(threads: Thread[]): Promise<void> {
    const pinned = !threads.every((thread) => thread.pinned);
    await this.changeEach(threads, pinned ? "Pinning" : "Unpinning", pinned ? "Pinned" : "Unpinned", async (ref) => {
      const { errors } = await this.quiet.marks.pin([ref], pinned);
      if (errors[0]) throw errors[0];
    });
  }

  private async stop(threads: Thread[]): Promise<void> {
    const live = threads.filter(({ state, interrupted }) => state !== "saved" || interrupted);
    if (live.length === 0) return this.picker.tell("Nothing there is running.");
    if (await this.confirm(`Stop ${counted(live.length, "agent")}? No conversation is lost.`, live))
      await this.changeEach(live, "Stopping", "Stopped", (ref) => this.quiet.runs.stop(ref));
  }

  private confirm(question: string, threads: Thread[]): Promise<true | null> {
    const lines = threads.map((thread) => `  ${(thread.activity ?? thread.state).padEnd(7)}  ${nameThread(thread)}`);
    return this.picker.ask(new Confirmation(question, lines));
  }

  private async refresh(): Promise<void> {
    const hosts = this.picker.hosts.flatMap(({ name, status }) => (status === "needs_login" ? name : []));
    const logIn = () => this.context.api.threads.list({ hosts, live: true });
    const errors = hosts.length > 0 ? (await this.picker.away(logIn)).errors : [];
    await this.lookAgain();
    if (errors[0]) throw errors[0];
  }

  /** Runs a command on the plain screen. What it says last is the notice on coming back. */
  private async leaveFor(command: (context: Context) => Promise<number> | Promise<void>): Promise<void> {
    if (this.sessions.isOneTime) return this.sessions.finishWith(() => command(this.context));
    const out = new Retold(this.context.out.verbose);
    // What came before a key has been read. This listener starts no reading of its own, since stdin is paused.
    const forget = (): unknown => out.notes.splice(0);
    try {
      await this.picker.away<unknown>(() => {
        process.stdin.prependListener("data", forget);
        return command({ ...this.context, out });
      });
      this.picker.tell(out.notes.join("\n"));
    } finally {
      process.stdin.off("data", forget);
      await this.lookAgain();
    }
  }

  /** After a failure that other values may mend, the form comes back as it was, with the reason. */
  private async fillIn(
    form: Form,
    isMendable: (error: unknown) => boolean,
    submit: (values: string[]) => Promise<void>,
  ): Promise<void> {
    for (let values = await this.picker.ask(form); values; values = await this.picker.ask(form)) {
      try {
        return await submit(values);
      } catch (error) {
        if (!isMendable(error)) throw error;
        this.picker.tellFailure(error);
      }
    }
  }

  /** Makes a change while the picker goes on taking keys. `work` gives the notice. */
  private async change(doing: string, work: () => Promise<string>): Promise<void> {
    this.picker.tell(doing, "dim");
    const working = work();
    this.underWay.add(working);
    try {
      this.picker.tell(await working);
    } finally {
      this.underWay.delete(working);
      await this.lookAgain();
    }
  }

  private changeEach(threads: Thread[], doing: string, done: string, work: (ref: string) => Promise<unknown>) {
    const describe = ([first, ...rest]: Thread[]): string =>
      first && rest.length === 0 ? nameThread(first) : counted(rest.length + 1, "thread");
    this.picker.choices.unmark();
    return this.change(`${doing} ${describe(threads)}…`, async () => {
      const results = await Promise.allSettled(threads.map(({ ref }) => work(ref)));
      const errors = results.flatMap((result) => (result.status === "rejected" ? toMooringError(result.reason) : []));
      const [first] = errors;
      if (!first) return `${done} ${describe(threads)}.`;
      if (threads.length === 1) throw first;
      const summary = `${done} ${threads.length - errors.length} of ${threads.length} threads.`;
      throw new MooringError(first.code, [summary, ...errors.map(({ message }) => message)].join("\n"));
    });
  }

  private async lookAgain(): Promise<void> {
    this.picker.searchAgain();
    await this.list.refresh();
  }
}

/** Keeps a command's notes as well as printing them. */
class Retold extends Output {
  readonly notes: string[] = [];

  constructor(verbose: boolean) {
    super(false, verbose);
  }

  override note(text: string): void {
    super.note(text);
    this.notes.push(text);
  }
}
