import { MooringError } from "../../core/errors.js";
import type { Login } from "../login.js";
import type { Channel } from "./channel.js";
import { loadSsh2 } from "./load-ssh2.js";
import { NotPlain } from "./not-plain.js";
import { hasOwnAskpass, startOpenSsh } from "./openssh.js";
import { planPlainLogin } from "./plain-case.js";
import { resolveSshConfig } from "./ssh-config.js";
import { startSsh2 } from "./ssh2.js";

/** Starts the command through ssh2 if this is its plain case, and through OpenSSH otherwise. */
export async function startRemote(login: Login): Promise<Channel> {
  const { transport, interactive } = login.options;
  const resolving = resolveSshConfig(login);
  // Loaded while `ssh -G` runs.
  if (transport !== "openssh") loadSsh2();
  const config = await resolving;
  if (transport === "openssh") {
    login.trace("using OpenSSH, as asked");
    return startOpenSsh(login, config, { offerKeys: true });
  }
  try {
    const plan = await planPlainLogin(config);
    login.trace(`using ssh2, since its host key is known and ${plan.keys.length} key(s) need no prompt`);
    return await startSsh2(login, plan);
  } catch (error) {
    login.signal.throwIfAborted();
    if (!(error instanceof NotPlain)) throw error;
    if (error.needsPerson && (transport === "ssh2" || !(interactive || hasOwnAskpass()))) {
      throw login.needsLogin(`${error.message}.`);
    }
    if (transport === "ssh2") {
      const hint = "Leave out --transport ssh2.";
      throw new MooringError("unreachable", `ssh2 cannot reach ${login.host}: ${error.message}.`, hint);
    }
    login.trace(`using OpenSSH, since ${error.message}`);
    login.awaitHost();
    return startOpenSsh(login, config, error);
  }
}
