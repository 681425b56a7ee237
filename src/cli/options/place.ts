import { MooringError } from "../../core/errors.js";

/** The first colon ends the host, unless it is in an ssh:// address or in brackets, as scp has an IPv6 address. */
const PLACE = /^(?:(ssh:\/\/(?:[^@/]*@)?(?:\[.*?\]|[^:]+)(?::\d+)?)|([^@:]*@)?\[(.+?)\]|([^:]+))(?::(.*))?$/s;

/** Where to start, from `HOST[:DIR]` and the flags that can say the same. */
export function readPlace(
  text: string | undefined,
  flags: { host?: string; dir?: string },
): { host: string; directory?: string } {
  if (text === undefined) return { host: flags.host ?? "local", directory: flags.dir };
  const [, url, user = "", address, name, directory] = PLACE.exec(text) ?? [];
  const host = url ?? name ?? (address && user + address);
  if (!host || /^[./~]/.test(host)) {
    const message = `${JSON.stringify(text.slice(0, 200))} names no host.`;
    throw new MooringError("bad_usage", message, "Give HOST:DIR, or for this machine local:DIR.");
  }
  if (flags.host !== undefined && flags.host !== host) throw namedTwice("host", "--host");
  if (directory && flags.dir !== undefined) throw namedTwice("directory", "--dir");
  return { host, directory: directory || flags.dir };
}

function namedTwice(what: string, flag: string): MooringError {
  return new MooringError("bad_usage", `The ${what} is named twice.`, `Leave out ${flag}.`);
}
