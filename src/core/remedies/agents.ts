// Remedies for notices and the tools for agents.
import { says, type Wordings } from "./wording.js";

export const HOST = {
  try_notice: says("Send a test notice: mooring doctor --notify"),
  check_receiver: says("Check url under [notify] in config.toml, and that the host can reach it."),
  restart_for_notices: says("A run gets its notices when it starts. Stop and resume them."),
};

export const CLIENT = {
  set_notice_address: () => "Set url under [notify] in config.toml: see docs/notices.md.",
} satisfies Wordings;
