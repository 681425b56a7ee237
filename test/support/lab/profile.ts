/** Login profiles, by path under the home, that set `env` in every shell that the lab has. */
export function loginProfiles(env: Record<string, string>): Record<string, string> {
  const script = (line: (name: string, value: string) => string) =>
    Object.entries(env)
      .map(([name, value]) => `${line(name, `'${value.replaceAll("'", `'"'"'`)}'`)}\n`)
      .join("");
  const exports = script((name, value) => `export ${name}=${value}`);
  return {
    ".profile": `${exports}[ -z "$BASH_VERSION" ] || [ ! -f ~/.bashrc ] || . ~/.bashrc\n`,
    ".zprofile": exports,
    // Without one, an interactive zsh opens its first-use menu.
    ".zshrc": "",
    ".login": script((name, value) => `setenv ${name} ${value}`),
    ".config/fish/conf.d/profile.fish": `if status is-login\n${exports}end\n`,
  };
}
