import { expect } from "vitest";
import { ask, eventually, type Host, type Machine, type Terminal } from "../../support/lab/index.js";
import type { Resident } from "../../support/resident/index.js";
import { SLOW } from "./table.js";

const [DETACH, FOCUS_LOST] = ["\x1c", "\x1b[O"];

/** A real harness that Mooring runs. */
export class Session {
  constructor(
    readonly host: Host,
    readonly client: Machine,
    readonly resident: Resident,
    readonly ref: string,
  ) {}

  async see(text: string | RegExp): Promise<void> {
    await eventually(async () => expect(await this.resident.peek(this.ref)).toMatch(text), SLOW);
  }

  /** A harness shows a reply before it is ready for more. */
  async idle(): Promise<void> {
    expect(await this.client.json(["wait", this.ref])).toMatchObject({ event: "idle" });
  }

  /** Sends a line, and waits for some text. */
  async enter(line: string, effect: string | RegExp): Promise<void> {
    await this.resident.must("send", this.ref, line, {});
    await this.see(effect);
  }

  turn(mark: string, before = ""): Promise<void> {
    return this.enter(`${before} ${mark}`, replyWith(mark));
  }

  /** A person attaches, does something, and leaves. */
  async visit(act: (terminal: Terminal) => Promise<unknown>): Promise<void> {
    const terminal = this.client.terminal(["mooring", "resume", this.ref]);
    await eventually(() => terminal.modes().bracketedPasteMode && terminal.screen() !== "", SLOW);
    await act(terminal);
    terminal.type((terminal.modes().sendFocusMode ? FOCUS_LOST : "") + DETACH);
    expect(await terminal.exit()).toBe(0);
  }

  press(keys: string, effect: string | RegExp): Promise<void> {
    return this.visit((terminal) => {
      terminal.type(keys);
      return terminal.waitFor(effect, SLOW);
    });
  }

  /** Has a turn in plan mode, to learn the path that the harness gives the model, and writes the plan there. */
  async writePlan(path: RegExp, fileName = ""): Promise<void> {
    await this.turn("MARK_think");
    const { body } = await this.host.mock.waitForRequest("MARK_think");
    const found = JSON.stringify(body).match(path)?.join("/");
    if (!found) throw new Error(`${this.host.name} told the model of no ${path}`);
    await this.turn("MARK_plan", ask.write(found + fileName, "MARK_step"));
  }
}

/** OpenCode draws the brackets as a link. */
export const replyWith = (mark: string) => new RegExp(`SEEN\\[?[\\w,]*${mark}`);

/** How to use what a harness has, and the files that show that it was used. */
export interface Features {
  /** Settings under which a short thread can be compacted, or plan mode has a file. */
  settings?: { env?: Record<string, string>; files?: Record<string, object> };
  /** The directive that runs a subagent. */
  subagent: string;
  /** What the screen shows for a pasted image. Absent where only a tool can read one. */
  image?: RegExp;
  compact(session: Session): Promise<void>;
  plan?(session: Session): Promise<void>;
  /** Files that go with the thread, to the trash and to another host. */
  carried: RegExp[];
  /** Files that go to the trash, and mean nothing on another host. */
  local?: RegExp;
  /** Files that stay, and of which a move takes a copy. */
  copied?: RegExp;
}

const task = (more: object) => ask.call("task", { description: "sub", prompt: "MARK_child", ...more });
const PLAN_FILE = /\/home[\w/.]*\/plans\/[\w-]+\.md/;
const compactAll = { compaction: { keepRecentTokens: 1 } };

const openCode = (tabsToPlan: string[], ...plan: Parameters<Session["writePlan"]>): Features => ({
  subagent: task({ subagent_type: "general" }),
  image: /\[Image 1\]/,
  compact: (session) => session.press("\x18c", /Compaction · mock · /),
  async plan(session) {
    for (const agent of tabsToPlan) await session.press("\t", new RegExp(`┃  ${agent} `));
    await session.writePlan(...plan);
  },
  carried: [/\/plans\//],
});

export const FEATURES: Record<string, Features> = {
  claude: {
    subagent: ask.spawn("MARK_child"),
    image: /\[Image #1\]/,
    compact: (session) => session.enter("/compact", "Compacted"),
    async plan(session) {
      await session.enter("/plan", "plan mode on");
      await session.writePlan(PLAN_FILE);
    },
    carried: [/\/plans\//, /\/file-history\//, /\/subagents\//, /\/tool-results\//],
  },
  codex: {
    subagent: ask.spawn("MARK_child"),
    image: /\[Image #1\]/,
    compact: (session) => session.enter("/compact", "Context compacted"),
    async plan(session) {
      await session.enter("/plan", "Plan mode");
      await session.turn("MARK_plan");
    },
    carried: [/\/rollout-/],
    local: /\/shell_snapshots\/|\/tui-thread-reference-capabilities\//,
  },
  opencode: { ...openCode(["Plan"], PLAN_FILE), settings: { env: { OPENCODE_EXPERIMENTAL_PLAN_MODE: "1" } } },
  grok: {
    // Over SSH it takes a pasted path for text.
    settings: { env: { SSH_CONNECTION: "", SSH_CLIENT: "" } },
    subagent: ask.spawn("MARK_child"),
    image: /\[Image #1\]/,
    async compact(session) {
      // It rejects a short summary.
      session.host.mock.padding = " word".repeat(200);
      await session.enter("/compact", /Compaction completed|compacted/i);
      session.host.mock.padding = "";
    },
    async plan(session) {
      await session.enter("/plan", /plan.*─╯/);
      await session.writePlan(/\/home[\w/.%-]*\/plan\.md/);
    },
    carried: [/\/plan\.md$/, /\/images\//, /\/subagents\//, /\/compaction/, /\/terminal\//],
  },
  pi: {
    settings: { files: { ".pi/agent/settings.json": compactAll } },
    subagent: "",
    compact: (session) => session.enter("/compact", /Compacted from/),
    carried: [/\.jsonl$/],
  },
  gemini: {
    subagent: ask.spawn("MARK_child"),
    image: /\[Image /,
    compact: (session) => session.enter("/compress", /compressed from/),
    async plan(session) {
      await session.enter("/plan", "Switched to Plan Mode");
      await session.writePlan(/\/home[\w/.-]*\/plans\//, "plan.md");
    },
    carried: [/\/plans\//, /\/chats\/[\w-]+\//, /\/tool-outputs\//],
  },
  copilot: {
    subagent: task({ name: "sub", agent_type: "general-purpose" }),
    image: /\[📷 /,
    compact: (session) => session.enter("/compact", "Compaction completed"),
    async plan(session) {
      await session.enter("/plan", "Execution mode: Plan");
      await session.writePlan(/\/home[\w/.-]*\/plan\.md/);
    },
    carried: [/\/plan\.md$/, /\/checkpoints\/001/, /\/rewind-file-snapshots\//],
  },
  qwen: {
    subagent: ask.spawn("MARK_child"),
    image: /clipboard-/,
    compact: (session) => session.enter("/compress", /compressed from/),
    async plan(session) {
      await session.enter("/plan", "Enabled plan mode");
      await session.enter(`${ask.call("exit_plan_mode", { plan: "MARK_step" })} MARK_plan`, /› 1\./);
      await session.press("\r", replyWith("MARK_plan"));
    },
    carried: [/\/plans\//, /\/file-history\//, /\/subagents\//],
    local: /\.runtime\.json$/,
  },
  kilo: {
    ...openCode(["Ask", "Debug", "Orchestrator", "Plan"], /\/home[\w/.]*\/plans|\d{13}-(?=<)/g, "fence.md"),
    local: /\/kilo-sandbox-policy\//,
  },
  omp: {
    settings: { files: { ".omp/agent/config.yml": compactAll } },
    subagent: ask.call("task", { context: "none", tasks: [{ agent: "task", name: "Sub", task: "MARK_child" }] }),
    image: /🖼 #1/,
    compact: (session) => session.enter("/compact", /compacted/i),
    async plan(session) {
      await session.enter("/plan", "Plan mode enabled");
      await session.turn("MARK_plan", ask.write("local://PLAN.md", "MARK_step"));
    },
    carried: [/\/PLAN\.md$/, /\/Sub\.jsonl$/, /\.bash\.log$/],
    copied: /\/blobs\/\w+$/,
  },
};
