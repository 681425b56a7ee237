import { MooringError } from "../../core/errors.js";
import type { Login } from "../login.js";
import type { Channel } from "./channel.js";
import { hasOwnAskpass, startOpenSsh } from "./openssh/start.js";
import { asksForPostQuantum, readStockExchanges, resolveSshConfig } from "./ssh-config.js";
import { NotPlain } from "./ssh2/not-plain.js";

/** Starts the command through ssh2 if this is its plain case, and through OpenSSH otherwise. */
export async function startRemote(login: Login): Promise<Channel> {
  const { transport, mayPrompt } = login.options;
  if (transport === "openssh") {
    const config = await resolveSshConfig(login);
    login.trace("using OpenSSH, as asked");
    return startOpenSsh(login, config, { offerKeys: true });
  }
  // ssh2 is loaded while `ssh -G` runs.
  const [config, stockExchanges, { planPlainLogin }, { startSsh2 }] = await Promise.all([
    resolveSshConfig(login),
    // Whoever asks for ssh2 by name has chosen its key exchange too.
    transport === "auto" ? readStockExchanges() : undefined,
    import("./ssh2/plain-case.js"),
    import("./ssh2/start.js"),
  ]);
  try {
    if (stockExchanges && asksForPostQuantum(config, stockExchanges))
      throw new NotPlain("its configuration asks for a post-quantum key exchange");
    const plan = await planPlainLogin(config);
    login.trace(`using ssh2, since its host key is known and ${plan.keys.length} key(s) need no prompt`);
    return await startSsh2(login, plan);
  } catch (error) {
    login.signal.throwIfAborted();
    if (!(error instanceof NotPlain)) throw error;
    if (error.needsPerson && (transport === "ssh2" || !(mayPrompt || hasOwnAskpass()))) {
      throw login.needsLogin(`${error.message}.`);
    }
    if (transport === "ssh2") {
      const hint = "Leave out --transport ssh2, or the host's transport in config.toml.";
      throw new MooringError("unreachable", `ssh2 cannot reach ${login.host}: ${error.message}.`, hint);
    }
    login.trace(`using OpenSSH, since ${error.message}`);
    login.awaitHost();
    return startOpenSsh(login, config, error);
  }
}
