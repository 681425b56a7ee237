#!/bin/sh
# Usage: import.sh FILE
#
# Makes the empty current directory a clone of what `export.sh pack` wrote to FILE, with the same changes
# uncommitted. Prints the description that it read.
set -eu

# Until the rename below, an interrupted import leaves the directory as good as empty.
export GIT_DIR="$PWD/.mooring-incoming"
rm -rf "$GIT_DIR"
git init -q --bare
git config core.bare false
git config core.logAllRefUpdates true

head='' branch=''
{
  while read -r key value && [ -n "$key" ]; do
    printf '%s %s\n' "$key" "$value"
    case $key in
      tree) tree=$value ;;
      head) head=$value ;;
      branch) branch=$value ;;
      name | email) git config "user.$key" "$value" ;;
      remote) git remote add -- origin "$value" ;;
      shallow) echo "$value" >>"$GIT_DIR/shallow" ;;
    esac
  done
  echo
  git index-pack --stdin >/dev/null
} <"$1"

git symbolic-ref HEAD "refs/heads/${branch:-main}"
[ -z "$head" ] || git update-ref HEAD "$head"
# Keeps the starting point of `sandbox diff` from being collected as garbage.
git update-ref refs/mooring/start "$tree"

mv "$GIT_DIR" .git
unset GIT_DIR
git read-tree --reset -u "$tree"
git reset -q
