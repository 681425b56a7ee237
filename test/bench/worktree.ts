import { GUEST_CHECKOUT } from "../support/lab/paths.js";
import { compare, type Finding, race, timeCommand, timeTerminal } from "./measure.js";
import type { Stage } from "./stage.js";

const STAND_IN = `${GUEST_CHECKOUT}/test/support/lab/guest/stand-in/claude`;

/** 500 files of 4 KB in 20 folders, and an ignored file for Mooring to copy. */
const MAKE_CHECKOUT = `git init -q checkout; cd checkout
for folder in $(seq 20); do mkdir $folder; head -c 75000 /dev/urandom | base64 | split -b 4053 - $folder/; done
echo .env | tee .gitignore >.worktreeinclude; echo KEY=1 >.env
git add -A; git -c user.name=dev -c user.email=dev@example.com commit -qm first; git gc -q; sync -f .`;

export async function worktree(stage: Stage): Promise<Finding[]> {
  const vm = await stage.agentHost();
  await vm.must(MAKE_CHECKOUT);
  let count = 0;
  const start = async (): Promise<number> => {
    const name = `ours${++count}`;
    let ref = "";
    const argv = ["mooring", "new", "claude", "vm:checkout", "--worktree", name, "--detach", "--json"];
    const ms = await timeCommand(stage.laptop, argv, (output) => {
      const { thread } = JSON.parse(output.slice(output.indexOf("{")));
      ref = thread.ref;
      return thread.worktree === name;
    });
    await stage.laptop.must(["mooring", "stop", ref]);
    return ms;
  };
  const [ours, added = Number.NaN, harness = Number.NaN] = await race(11, [
    start,
    () => timeCommand(stage.laptop, ["ssh", "vm", `git -C checkout worktree add -q ../plain${++count}`]),
    () => timeTerminal(vm, "screen", [STAND_IN]),
  ]);
  return [compare("new --worktree --detach", ours, added + harness, 1.5)];
}
