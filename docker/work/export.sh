#!/bin/sh
# Usage: export.sh describe | pack [OBJECT...] | diff TREE [OPTION...]
#
# Reads the checkout in the current directory, with its uncommitted changes, and leaves it as it was: the index and
# any new objects go to a scratch folder. The same script runs on the client, on a host and inside a sandbox.
#
#   describe  lines of "KEY VALUE", then an empty line
#   pack      the same, then a pack of everything described that the OBJECTs do not reach
#   diff      the changes since TREE, or since nothing if TREE is "-"
#
# With MOORING_WORKSPACE set, other branches count too, and the directory need not be a repository.
set -eu
mode=$1
shift

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT PIPE TERM

if [ -n "${MOORING_WORKSPACE-}" ] && [ ! -e .git ]; then
  git init -q --bare "$scratch/repository"
  export GIT_DIR="$scratch/repository" GIT_WORK_TREE="$PWD"
fi
bare=$(git rev-parse --is-bare-repository)
[ "$bare" = true ] || cd "$(git rev-parse --show-toplevel)"
common=$(cd "$(git rev-parse --git-common-dir)" && pwd)
index=$(git rev-parse --git-path index)
head=$(git rev-parse -q --verify 'HEAD^{commit}' || :)

mkdir "$scratch/objects" "$scratch/objects/info"
echo "$common/objects" >"$scratch/objects/info/alternates"
export GIT_OBJECT_DIRECTORY="$scratch/objects" GIT_INDEX_FILE="$scratch/index"

: >"$scratch/nested"
if [ "$bare" = true ]; then
  git read-tree "${head:---empty}"
else
  # The copy keeps its time, by which git tells that a file changed in the second that the index was written.
  [ ! -f "$index" ] || cp -p "$index" "$GIT_INDEX_FILE"
  # A repository inside this one cannot travel as files. Git lists it with a final slash.
  git -c core.quotePath=false ls-files --others --exclude-standard | sed -n 's,/$,,p' >"$scratch/nested"
  sed 's/^/:(exclude,literal)/' "$scratch/nested" | git -c core.splitIndex=false add --all --pathspec-from-file=-
fi
tree=$(git -c core.splitIndex=false write-tree)

if [ "$mode" = diff ]; then
  start=$1
  shift
  [ "$start" != - ] || start=$(git mktree </dev/null)
  git diff --no-ext-diff --no-textconv --no-color "$@" "$start" "$tree"
  exit
fi

if [ ${#tree} != 40 ]; then
  echo "Mooring does not support SHA-256 repositories." >&2
  exit 1
fi

{
  echo "tree $tree"
  if [ -n "$head" ]; then
    echo "head $head"
    echo "headTree $(git rev-parse "$head^{tree}")"
  fi
  if [ -n "${MOORING_WORKSPACE-}" ]; then
    git for-each-ref ${head:+"--no-merged=$head"} --format='other %(objectname) %(refname:lstrip=2)' refs/heads
    git log --walk-reflogs --format='other %H %gd' refs/stash -- 2>/dev/null | sed 's/@{\(.*\)}/-\1/'
  else
    git symbolic-ref -q HEAD | sed -n 's,^refs/heads/,branch ,p'
    git config remote.origin.url | sed -E 's#^(https?://)[^/]*@#\1#; s/^/remote /'
    git config user.name | sed 's/^/name /'
    git config user.email | sed 's/^/email /'
    [ ! -f "$common/shallow" ] || sed 's/^/shallow /' "$common/shallow"
  fi
  sed 's/^/nested /' "$scratch/nested"
} >"$scratch/description"
cat "$scratch/description"
echo
[ "$mode" = pack ] || exit 0

{
  awk '$1 == "tree" || $1 == "head" || $1 == "other" { print $2 }' "$scratch/description"
  for known; do
    if git cat-file -e "$known" 2>/dev/null; then echo "^$known"; fi
  done
} | git pack-objects -q --revs --delta-base-offset --stdout
