import { type Api, SILENT } from "../../api/api.js";
import type { Running, Screen } from "../../api/types.js";
import type { Attachment } from "../../core/attachment.js";
import { nextWaiting } from "../../core/attention.js";
import { hasCode, MooringError } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import type { Thread } from "../../core/thread.js";
import { describeKey } from "../../terminal/picker/commands.js";
import type { Picker } from "../../terminal/picker/picker.js";
import type { Played } from "../../terminal/screen/emulator.js";
import type { Others } from "../../terminal/session/session.js";
import { windowSize } from "../../terminal/tty.js";
import type { Context } from "../context.js";
import { requireScreen } from "../options/launch.js";
import { describeUnsent, enterRun, onScreen, throwIfFailed } from "./run-session.js";

export interface Opening {
  /**
   * Makes the picker a one-time choice, in which this is what Enter does. The first action that takes the whole
   * terminal then ends it, and is the command's outcome.
   */
  once?(ref: string): Promise<void>;
}

/** The live list and the preview, which go on beside the actions. */
export interface List {
  refresh(): Promise<void>;
  follow: Others["follow"];
  handOver(run: string): Promise<Played | undefined>;
}

type GetRun = (api: Api, screen: Screen) => Promise<Running & { epoch?: number }>;

/** By then the rows are drawn, and the code of a session can load without anyone waiting for it. */
const PRELOAD_MS = 100;

/** Gives the picker's terminal to an agent's screen: for a visit, or for good if the picker is a one-time choice. */
export class PickerSessions {
  private readonly quiet: Api;
  private last: (() => Promise<number | undefined> | Promise<void>) | undefined;
  /** The run that was on screen just before the picker, if no other action has come since. */
  private justLeft: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly picker: Picker,
    private readonly opening: Opening,
    private readonly list: List,
  ) {
    this.quiet = context.api.with(SILENT);
    setTimeout(loadSession, PRELOAD_MS).unref();
  }

  get isOneTime(): boolean {
    return this.opening.once !== undefined;
  }

  takeJustLeft(): string | undefined {
    const { justLeft } = this;
    this.justLeft = undefined;
    return justLeft;
  }

  finishWith(last: NonNullable<PickerSessions["last"]>): void {
    this.last = last;
    this.picker.close();
  }

  /** Carries out a one-time choice, once the picker has closed. */
  async outcome(): Promise<number | undefined> {
    return (await this.last?.()) ?? undefined;
  }

  async resume(thread: Thread): Promise<void> {
    const { once } = this.opening;
    if (once) return this.finishWith(() => once(thread.ref));
    // A run that shows an activity has this thread on its screen, so its keeper can be asked straight away.
    if (thread.run && thread.state === "running" && thread.activity && !thread.cached) {
      const run = thread.run.id;
      const played = this.list.handOver(run);
      const attachment = await this.picker
        .wait(`Attaching to ${nameThread(thread)}…`, (signal) =>
          this.quiet.with({ signal }).runs.attach(thread, run, windowSize()),
        )
        .catch(inKeys);
      if (attachment) await this.visit(() => this.session(thread, run, attachment, played), { staysRaw: true });
    } else await this.enter((api, screen) => api.runs.resume(thread.ref, { screen, args: [] }));
  }

  async goToNext(justLeft: string | undefined): Promise<void> {
    const next = nextWaiting(this.picker.choices.all.filter(({ run }) => !justLeft || run?.id !== justLeft));
    if (!next) return this.picker.tell(`No ${justLeft ? "other " : ""}agent is waiting.`);
    this.picker.choices.select(next);
    await this.resume(next);
  }

  /** Gets a run on the plain screen, where a login can prompt and a launch can report, and attaches to it. */
  async enter(getRun: GetRun): Promise<void> {
    const { context } = this;
    const screen = requireScreen();
    if (this.opening.once)
      return this.finishWith(() => enterRun(context, { screen }, () => getRun(context.api, screen)));
    await this.visit(async () => {
      const { thread, run, epoch } = await getRun(context.api, screen);
      this.picker.choices.select(thread);
      void this.list.refresh();
      return this.session(thread, run, await context.api.runs.attach(thread, run, windowSize(), epoch));
    }).catch(inKeys);
  }

  /** Lends the terminal to a session, and goes on to the agent that it names, if it does. */
  private async visit(session: () => Promise<Thread | undefined>, how?: { staysRaw: boolean }): Promise<void> {
    const next = await this.picker.away(session, how);
    if (!next) return;
    this.picker.choices.select(next);
    await this.resume(next);
  }

  private async session(
    thread: Thread,
    run: string,
    attachment: Attachment,
    played?: Promise<Played | undefined>,
  ): Promise<Thread | undefined> {
    const [{ runInTerminal }, settings] = await Promise.all([loadSession(), this.quiet.client.settings()]);
    const alerts = settings.terminal.alerts !== false;
    // The picker itself takes a second press of the detach key, so the session need not wait for one.
    const others = { attached: thread, run, follow: this.list.follow, alerts, lingerMs: 0 };
    const outcome = await runInTerminal(attachment, others, await played);
    const shown = onScreen(thread, attachment);
    this.justLeft = run;
    throwIfFailed(shown, outcome);
    if (outcome.kind === "detached" && outcome.unsentBytes)
      this.picker.tell(describeUnsent(outcome.unsentBytes), "red");
    if (outcome.kind === "exited")
      this.picker.tell(`The run of ${nameThread(shown)} has ended${outcome.reason ? `: ${outcome.reason}` : ""}.`);
    return outcome.next;
  }
}

function loadSession() {
  return import("../../terminal/session/session.js");
}

/** A refusal of a run that another client controls, with its remedies as the picker's keys. */
export function inKeys(error: unknown): never {
  if (!hasCode(error, "held", "taken_over") || !error.hint?.includes("mooring watch") || error.hint.includes("--stop"))
    throw error;
  throw new MooringError(error.code, error.message, `${describeKey("watch")}  ${describeKey("takeover")}`);
}
