import { beforeAll, describe, expect, test } from "vitest";
import { describeLab, type Machine, standIn } from "../../support/lab/index.js";

const SHELLS = [
  { shell: "bash", start: ["bash", "--norc"], load: 'eval "$(mooring completion bash)"' },
  { shell: "zsh", start: ["zsh", "-f"], load: 'autoload compinit; compinit -u; eval "$(mooring completion zsh)"' },
  { shell: "fish", start: ["fish", "--no-config"], load: "mooring completion fish | source" },
];

describeLab("completions", (lab) => {
  let laptop: Machine;
  let id: string;

  beforeAll(async () => {
    laptop = await lab.client("laptop");
    const vm = await lab.host("vm1", { harnesses: [standIn] });
    id = await vm.seed("claude", "app", "A title: with $(touch pwned) and `touch pwned`");
    await laptop.must("mooring host add vm1; mooring ls; touch my-ssh-settings");
    await vm.powerOff();
  });

  describe.each(SHELLS)("in $shell", ({ start, load }) => {
    test("Tab completes commands, options, hosts, threads and files, with the host switched off", async () => {
      const terminal = laptop.terminal(start, { cols: 160 });
      terminal.type(`${load}; echo LOADED$HOME\r`);
      await terminal.waitFor(`LOADED${laptop.home}`);
      const short = id.slice(0, 8);
      for (const [typed, completed] of [
        ["takeo", "takeover"],
        ["--transport=ssh2 trash res", "--transport=ssh2 trash restore"],
        ["new cod", "new codex"],
        ["new claude --host v", "new claude --host vm1"],
        ["forward v", "forward vm1"],
        ["resume --detach --persist n", "resume --detach --persist none"],
        ["rm --dry", "rm --dry-run"],
        ["watch ", `watch ${short}`],
        [`stop vm1:${short[0]}`, `stop vm1:${short}`],
        ["ls --ssh-config my-s", "ls --ssh-config my-ssh-settings"],
      ]) {
        terminal.type(`\x15mooring ${typed}\tEND`);
        await terminal.waitFor(`mooring ${completed} END`);
      }
      expect(await laptop.exists("pwned")).toBe(false);
      terminal.hangUp();
    });
  });

  test("an unknown shell is refused, naming the known ones", async () => {
    expect((await laptop.json(["completion", "tcsh"])).error.message).toContain("bash, zsh, fish");
  });
});
