import { posix } from "node:path";

/**
 * The name of a git remote, such as `github.com/acme/web`, or null if it names nothing. Every spelling of one
 * repository gives the same name, with no user, password or port, and a name gives itself.
 */
export function normaliseRemote(remote: string): string | null {
  const text = remote.trim().replace(/^file:\/\/(localhost)?/i, "");
  if (text.startsWith("/")) return tidy(text) || null;
  const [, host, path = ""] =
    /^[a-z][a-z\d+.-]*:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?(\/[^?#]*)?/i.exec(text) ??
    /^(?:[^/@]*@)?(\[[^\]]+\]|[^/:]+)(?:[:/](.*))?$/.exec(text) ??
    [];
  if (!host || /^\.*$|[\s@]/.test(host) || path.startsWith("//")) return null;
  return host.toLowerCase() + tidy(`/${path}`.toLowerCase());
}

function tidy(path: string): string {
  const shorter = posix.normalize(path).replace(/(\/|\.git|\s)$/, "");
  return shorter === path || shorter === "" ? shorter : tidy(shorter);
}

/** A path from a repository's root in its one spelling, or null if it is absolute or leads outside. */
export function normalisePath(path: string): string | null {
  const clean = posix.normalize(path).replace(/\/$/, "");
  return clean === "" || clean === "." || /^(\/|\.\.(\/|$))/.test(clean) ? null : clean;
}
