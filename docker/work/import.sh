#!/bin/sh
# Usage: import.sh work | commits | objects [FILE]
#
# Reads what `export.sh pack` wrote, from FILE or from stdin, and prints its description.
#
#   work     makes the empty current directory a clone of it, with the same changes uncommitted
#   commits  the same, but the files are those of its last commit
#   objects  adds its objects to the repository of the current directory, and changes nothing else there
set -eu
mode=$1
[ $# -lt 2 ] || exec <"$2"

description=$(while IFS= read -r line && [ -n "$line" ]; do printf '%s\n' "$line"; done)
printf '%s\n\n' "$description"
value() { printf '%s\n' "$description" | LC_ALL=C sed -n "s/^$1 //p"; }

if [ "$mode" = objects ]; then
  # --strict rejects a tree that would write into .git when it is checked out, and any object that is missing.
  git index-pack --stdin --strict >/dev/null
  exit
fi

tree=$(value tree) head=$(value head) branch=$(value branch) remote=$(value remote)
hash=sha1
[ ${#tree} != 64 ] || hash=sha256

# Until the rename below, an interrupted import leaves the directory as good as empty.
export GIT_DIR="$PWD/.mooring-incoming"
rm -rf "$GIT_DIR"
GIT_DEFAULT_HASH=$hash git init -q --bare
git config core.bare false
git config core.logAllRefUpdates true
for key in name email; do
  [ -z "$(value $key)" ] || git config "user.$key" "$(value $key)"
done
[ -z "$remote" ] || git remote add -- origin "$remote"
[ -z "$(value shallow)" ] || value shallow >"$GIT_DIR/shallow"
git index-pack --stdin >/dev/null

git symbolic-ref HEAD "refs/heads/${branch:-main}"
[ -z "$head" ] || git update-ref HEAD "$head"
if [ "$mode" = commits ]; then
  tree=$head
else
  # Keeps the starting point of `diff` from being collected as garbage.
  git update-ref refs/mooring/start "$tree"
fi

mv "$GIT_DIR" .git
unset GIT_DIR
# LFS files stay pointers until lfs.sh fills them in. No hook runs, since the files may hold their own.
plain_git() {
  git -c core.hooksPath=/dev/null -c filter.lfs.process= -c filter.lfs.smudge= -c filter.lfs.clean= \
    -c filter.lfs.required=false "$@"
}
plain_git read-tree --reset -u --no-recurse-submodules "$tree"
plain_git reset -q
