import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

/** Where the client keeps its files. None of them need exist yet. */
export interface Folders {
  /** `config.toml` and the added hosts. */
  config: string;
  /** The client's id and the embedded board. */
  data: string;
  /** The catalog: safe to delete. */
  cache: string;
}

export function findFolders(env: NodeJS.ProcessEnv = process.env): Folders {
  if (env.MOORING_HOME) {
    const home = resolve(env.MOORING_HOME);
    return { config: home, data: home, cache: home };
  }
  const xdg = (value: string | undefined, fallback: string): string =>
    join(value && isAbsolute(value) ? value : join(homedir(), fallback), "mooring");
  return {
    config: xdg(env.XDG_CONFIG_HOME, ".config"),
    data: xdg(env.XDG_DATA_HOME, ".local/share"),
    cache: xdg(env.XDG_CACHE_HOME, ".cache"),
  };
}
