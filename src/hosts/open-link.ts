import { MooringError } from "../core/errors.js";
import { helperPackage } from "./helper-package.js";
import type { Link, LinkOptions } from "./link.js";
import { Login } from "./login.js";
import type { Channel } from "./transports/channel.js";
import { startLocal } from "./transports/local.js";
import { startRemote } from "./transports/remote.js";
import { FramedLink } from "./wire/framed-link.js";

/**
 * Logs in to `host` and starts the helper. To save a round trip it does not wait for the helper's first word, so a
 * host without Python fails the first call. `options.signal` cancels the login, and has no effect on an open link.
 */
export async function openLink(host: string, options: LinkOptions): Promise<Link> {
  checkHostName(host);
  options.signal?.throwIfAborted();
  const login = new Login(host, options);
  try {
    return await new Promise<Link>((resolve, reject) => {
      login.onFailure(() => reject(login.signal.reason));
      connect(login).then(resolve, reject);
    });
  } catch (error) {
    login.fail(error);
    throw error;
  } finally {
    login.finish();
  }
}

/** Refuses what `ssh` would take for an option, and what no host is called. */
export function checkHostName(host: string): void {
  if (!/^[^-\s\p{Cc}][^\s\p{Cc}]{0,254}$/u.test(host)) {
    const hint = "Name a host as you would to ssh, such as vm1 or dev@vm1, or use local.";
    throw new MooringError("bad_usage", `${JSON.stringify(host.slice(0, 300))} is not a host name.`, hint);
  }
}

async function connect(login: Login): Promise<Link> {
  const channel = await startChannel(login);
  login.onFailure(() => channel.abort());
  // Read while the host is busy, when it costs no time.
  helperPackage();
  const link = new FramedLink(login.host, channel, login.options);
  await link.started;
  return link;
}

async function startChannel(login: Login): Promise<Channel> {
  const { command } = login.options;
  if (command) return (await import("./transports/command.js")).startByCommand(login, command);
  return login.host === "local" ? startLocal() : startRemote(login);
}
