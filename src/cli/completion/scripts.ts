/** Tells a script to let its shell complete file names. */
export const FILES = ":files";

/** Each script hands the line up to the cursor to `mooring completion SHELL --line`, so none goes out of date. */
export const SCRIPTS = {
  bash: `_mooring() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    if [[ $word == ${FILES} ]]; then compopt -o default; else COMPREPLY+=("$word"); fi
  done < <(mooring completion bash --line="\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -F _mooring mooring`,
  zsh: `#compdef mooring
_mooring() {
  local -a found
  found=(\${(f)"$(mooring completion zsh --line="\${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if [[ $found == ${FILES} ]]; then _files; else _describe -V mooring found; fi
}
if [[ $funcstack[1] == _mooring ]]; then _mooring "$@"; else compdef _mooring mooring; fi`,
  fish: `function __mooring_complete
    set -l found (mooring completion fish --line=(commandline -cp | string collect) 2>/dev/null)
    if test "$found" = ${FILES}
        __fish_complete_path (commandline -ct)
    else
        string join \\n -- $found
    end
end
complete -c mooring -f -k -a '(__mooring_complete)'`,
};

export type Shell = keyof typeof SCRIPTS;
