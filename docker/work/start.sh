#!/bin/sh
# Usage: start.sh DIRECTORY SECONDS
#
# Says how the checkout around DIRECTORY stood at that time, in lines of "KEY VALUE": its `root`, the `commit` that
# HEAD was at, and the `tree` of its files. It prints nothing outside a repository, and writes nothing.
set -eu
export LC_ALL=C
git --version >/dev/null
# Ordinary files can pass for a bare repository, with a configuration that runs anything.
cd "$1" 2>/dev/null && root=$(git -c safe.bareRepository=explicit rev-parse --show-toplevel 2>/dev/null) || exit 0
cd "$root"
printf 'root %s\n' "$root"

# Newest first, as "SECONDS COMMIT ACTION".
moves=$(git log --walk-reflogs --no-show-signature --date=unix --format='%gd %H %gs' HEAD -- 2>/dev/null |
  sed 's/^HEAD@{\([0-9]*\)}/\1/')
commit=$(printf '%s\n' "$moves" | awk -v time="$2" 'NF && $1 <= time && !found { found = 1; print $2 }')
oldest=$(printf '%s\n' "$moves" | tail -n 1)
if [ -z "$commit" ]; then
  case ${oldest#* * } in 'commit (initial): '*) exit 0 ;; esac
  # For a time before its first entry, git gives the oldest commit that the reflog knows.
  commit=$(git rev-parse -q --verify 'HEAD@{1980-01-01}' 2>/dev/null || git rev-parse -q --verify HEAD) || exit 0
fi
echo "commit $commit"

# A clone that import.sh made knows which files came with its first commit.
tree=
case $oldest in *" $commit "*) [ ! -d .git ] || tree=$(git rev-parse -q --verify refs/mooring/start || :) ;; esac
echo "tree ${tree:-$(git rev-parse "$commit^{tree}")}"
