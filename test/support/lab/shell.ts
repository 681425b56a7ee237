// Brings up two hosts and two clients, and opens a shell on one client. Leaving the shell ends the lab.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startLab } from "./lab.js";
import { findObstacle } from "./obstacle.js";
import { setup } from "./setup.js";

const obstacle = findObstacle();
if (obstacle || !process.stdin.isTTY) {
  console.error(`Cannot open the lab: ${obstacle ?? "it needs a terminal"}.`);
  process.exit(1);
}
setup();
const lab = await startLab();
const [laptop, desktop, vm1, vm2] = await Promise.all([
  lab.client("laptop"),
  lab.client("desktop"),
  lab.host("vm1"),
  lab.host("vm2", { user: "ops", uid: 1001 }),
]);
await Promise.all([
  vm1.seed("claude", "app", "Fix the flaky upload test MARK_upload"),
  vm1.seed("codex", "app", "Explain the retry logic MARK_retry"),
  vm2.seed("claude", "site", "Shorten the landing page MARK_landing"),
]);

/** The command that opens a login shell on a machine, on the caller's own terminal. */
function login({ initPid, uid, env, home, shell }: typeof laptop): string[] {
  const enter = ["nsenter", `-t${initPid}`, "-m", "-n", "-p", "-u", "-i", `-S${uid}`, `-G${uid}`];
  const variables = [`HOME=${home}`, `USER=${env.USER}`, `SHELL=${shell}`, "LANG=C.UTF-8", "TERM=xterm-256color"];
  // `script` gives the shell a pty of the machine's own.
  return [...enter, "env", "-i", `-C${home}`, ...variables, "script", "-qec", `${shell} -l`, "/dev/null"];
}

console.log("You are on laptop. vm1 (~/app) and vm2 (~/site) have threads: try `mooring host add vm1 vm2`.");
console.log("To enter another machine, run one of these as root in a second terminal:");
for (const machine of [desktop, vm1, vm2]) {
  const words = login(machine).map((word) => (word.includes(" ") ? `'${word}'` : word));
  console.log(`  ${machine.name}: ${words.join(" ")}`);
}
const [program = "", ...args] = login(laptop);
await once(spawn(program, args, { stdio: "inherit" }), "exit");
await lab.stop();
