/** The commands, as `--help` orders them. Each is a file of `commands/` whose `define` shapes it. */
export const COMMAND_GROUPS: Record<string, string[]> = {
  "Run:": ["ls", "new", "resume", "fork", "takeover", "stop", "watch", "peek", "wait"],
  "Read:": ["show", "search", "usage", "log"],
  "Code and files:": ["diff", "pull", "push", "shell", "edit", "cp", "worktree"],
  "Delete and move:": ["rm", "trash", "move"],
  "Share:": ["send", "gate", "handoff", "board", "serve", "mcp"],
  "Hosts and sandboxes:": ["host", "doctor", "sandbox", "forward", "completion"],
};

export const COMMAND_NAMES: string[] = Object.values(COMMAND_GROUPS).flat();
