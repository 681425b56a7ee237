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
# MOORING_WORKSPACE says what counts besides HEAD and the files:
#
#   repository  all branches, stashes, tags and worktrees. The directory need not be a repository
#   submodule   the same, less what came from a remote
#   worktree    the branch MOORING_BRANCH, and the worktrees inside this one
#
# MOORING_START_TREE and MOORING_START_COMMIT say how the work began, if the reader wants those trees too.
set -eu
mode=$1
shift
scope=${MOORING_WORKSPACE-}
export LC_ALL=C GIT_OPTIONAL_LOCKS=0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT PIPE TERM
mkdir "$scratch/objects" "$scratch/objects/info"

# git-lfs installs its hooks whenever it runs as a filter, so those go to the scratch folder too.
scratch_git() {
  GIT_OBJECT_DIRECTORY="$scratch/objects" GIT_INDEX_FILE="$scratch/index" \
    git -c core.splitIndex=false -c core.hooksPath="$scratch/hooks" "$@"
}

resolve() { git rev-parse -q --verify "$1" || :; }
common_folder() { (cd "$(git rev-parse --git-common-dir)" && pwd); }
# Makes lines of git's -z output. A newline within a name becomes a question mark.
lines() { tr '\000\n' '\n?'; }

# Prints the tree of the files as they are. Lists the repositories among them, which cannot travel as files, in
# $scratch/nested, and the tree's entries in $scratch/entries.
snapshot() {
  echo "$(common_folder)/objects" >>"$scratch/objects/info/alternates"
  rm -f "$scratch/index"
  : >"$scratch/nested"
  if [ "$(git rev-parse --is-bare-repository)" = true ]; then
    scratch_git read-tree "${head:---empty}" || return
  else
    # The copy keeps its time, by which git tells that a file changed in the second that the index was written.
    index=$(git rev-parse --git-path index)
    [ ! -f "$index" ] || cp -p "$index" "$scratch/index" || return
    # An agent that is at work may remove a file between git's seeing and reading it.
    tries=1
    until add_files 2>"$scratch/complaint"; do
      [ $((tries += 1)) -le 10 ] || { cat "$scratch/complaint" >&2 && return 1; }
    done
  fi
  scratch_git ls-files --stage -z >"$scratch/entries" || return
  stray_folders <"$scratch/entries" >>"$scratch/nested"
  scratch_git write-tree
}

add_files() {
  # Reading a sparse index notices the files that have appeared outside the cone. Only a full one takes them.
  [ "$(git config --bool core.sparseCheckout)" != true ] || scratch_git update-index --force-write-index || return
  set -- -c core.sparseCheckout=false -c core.safecrlf=false
  scratch_git "$@" add --update || return
  scratch_git ls-files -z --others --exclude-standard >"$scratch/untracked" || return
  # Git lists a repository with a final slash, and update-index passes over it, as over a file that has gone.
  lines <"$scratch/untracked" | sed -n 's,/$,,p' >"$scratch/nested"
  scratch_git "$@" update-index --add --remove --replace -z --stdin <"$scratch/untracked"
}

# The paths of the submodules in `git ls-files --stage -z`.
gitlinks() { lines | sed -n 's/^160000 [0-9a-f]* [0-9].//p' | uniq; }

# Those that are checked out.
submodules() {
  gitlinks | while IFS= read -r path; do
    [ ! -e "$path/.git" ] || printf '%s\n' "$path"
  done
}

# Those that are not, and hold files all the same. Git never looks at these.
stray_folders() {
  gitlinks | while IFS= read -r path; do
    [ -e "$path/.git" ] || [ ! -d "$path" ] || [ -z "$(ls -A "./$path")" ] || printf '%s\n' "$path"
  done
}

# Succeeds if the submodule in the current directory holds something that no remote has, or if git cannot tell.
has_own_work() {
  found=$(git status --porcelain --untracked-files=normal --ignore-submodules=none) || return 0
  [ -z "$found" ] || return 0
  head=$(resolve 'HEAD^{commit}')
  [ -z "$head" ] || [ -z "$(git rev-list -1 "$head" --not --remotes)" ] || return 0
  [ -z "$scope" ] || [ -z "$(scope=submodule && list_others)" ] || return 0
  [ -n "$(git ls-files --stage -z | submodules | with_own_work)" ]
}

with_own_work() {
  while IFS= read -r path; do
    if (cd "./$path" && has_own_work) </dev/null; then printf '%s\n' "$path"; fi
  done
}

# Passes on the lines of "KEY COMMIT NAME" whose commit none of the arguments reaches.
unreached() {
  found=$(cat)
  [ -n "$found" ] || return 0
  [ "$scope" != submodule ] || set -- "$@" --remotes
  beyond=$(printf '%s\n' "$found" | cut -d' ' -f2 | git rev-list --stdin --not "$@")
  printf '%s\n' "$beyond" "$found" | awk 'NF == 1 { beyond[$1] } NF > 1 && ($2 in beyond)'
}

list_others() {
  if [ "$scope" = worktree ]; then
    git for-each-ref --format='other %(objectname) %(refname:lstrip=2)' "refs/heads/$MOORING_BRANCH" | unreached $head
  else
    git for-each-ref --format='other %(objectname) %(refname:lstrip=2)' refs/heads | unreached $head
    git log --walk-reflogs --format='other %H %gd' refs/stash -- 2>/dev/null | sed 's/@{\(.*\)}/-\1/'
    list_tags | unreached $head --branches --remotes
  fi
  list_worktrees
}

# A submodule's clone has all the tags of its remote. Its own are those of commits that its reflogs know.
list_tags() {
  {
    [ "$scope" != submodule ] || git rev-list --no-walk --reflog
    git for-each-ref --format='%(*objecttype) %(*objectname) %(refname:lstrip=2)
%(objecttype) %(objectname) %(refname:lstrip=2)' refs/tags | sed -n 's/^commit /tag /p'
  } | awk -v scope="$scope" 'NF == 1 { own[$1] } NF > 1 && (scope != "submodule" || ($2 in own))'
}

# Gives "edits TREE HEAD PATH" for another worktree with uncommitted changes, where HEAD may be "-", and
# "detached HEAD PATH" for one that has only commits.
list_worktrees() {
  top=$(pwd -P)
  git worktree list --porcelain | sed -n '1,/^$/d; s/^worktree //p; s/^HEAD //p' |
    while IFS= read -r folder && read -r commit; do
      name=${folder#"$top"/}
      [ "$folder" != "$top" ] || continue
      [ "$scope" != worktree ] || [ "$name" != "$folder" ] || continue
      case $commit in *[!0]*) ;; *) commit=- ;; esac
      if [ -e "$folder/.git" ]; then
        files=$(cd "$folder" && snapshot </dev/null) || exit
        while IFS= read -r path; do printf 'nested %s\n' "$name/$path"; done <"$scratch/nested"
        (cd "$folder" && submodules <"$scratch/entries" | with_own_work) |
          while IFS= read -r path; do printf 'nested %s\n' "$name/$path"; done
        if [ "$files" != "$(resolve "$commit^{tree}")" ]; then
          printf 'edits %s %s %s\n' "$files" "$commit" "$name"
          continue
        fi
      fi
      [ "$commit" = - ] || printf 'detached %s %s\n' "$commit" "$name" | unreached $head --branches
    done
}

describe() {
  echo "tree $tree"
  if [ -n "$head" ]; then
    echo "head $head"
    echo "headTree $(git rev-parse "$head^{tree}")"
  fi
  if [ -n "${MOORING_START_TREE-}" ]; then
    resolve "$MOORING_START_TREE^{tree}" | sed 's/^/startTree /'
    resolve "${MOORING_START_COMMIT:-$(scratch_git mktree </dev/null)}^{tree}" | sed 's/^/baseTree /'
  fi
  [ ! -f "$(common_folder)/shallow" ] || sed 's/^/shallow /' "$(common_folder)/shallow"
  submodules <"$scratch/entries" >"$scratch/submodules"
  if [ -n "$scope" ]; then
    # A worktree of this repository is described as such.
    git worktree list --porcelain | sed -n 's/^worktree //p' >"$scratch/worktrees"
    while IFS= read -r path; do
      grep -qxF -e "$(pwd -P)/$path" "$scratch/worktrees" || printf 'nested %s\n' "$path"
    done <"$scratch/nested"
    list_others
  else
    git symbolic-ref -q HEAD | sed -n 's,^refs/heads/,branch ,p'
    git config remote.origin.url | sed -E 's#^(https?://)[^/]*@#\1#; s/^/remote /'
    git config user.name | sed 's/^/name /'
    git config user.email | sed 's/^/email /'
    sed 's/^/nested /' "$scratch/nested"
  fi
  with_own_work <"$scratch/submodules" | sed 's/^/submodule /'
}

pack() {
  # A partial clone would ask its remote for each object that it lacks.
  printf '%s\n' "$@" |
    GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none git cat-file --batch-check='^%(objectname)' 2>/dev/null |
    sed -n '/^\^/p' >"$scratch/known"
  {
    awk '$1 ~ /^(tree|head|startTree|baseTree|other|tag|detached|edits)$/ { print $2 }
      $1 == "edits" && $3 != "-" { print $3 }' "$scratch/description"
    cat "$scratch/known"
    # Git leaves out the files of a known commit only where a new commit follows it.
    for commit in $head ${MOORING_START_COMMIT:+$(resolve "$MOORING_START_COMMIT^{commit}")}; do
      [ -n "$(git rev-list -1 "$commit" --stdin <"$scratch/known")" ] || echo "^$commit^{tree}"
    done
  } | scratch_git -c pack.useSparse=false pack-objects -q --revs --delta-base-offset --stdout
}

# Usage: show_changes PREFIX START [OPTION...], where START is empty for nothing.
show_changes() {
  prefix=$1 start=$2
  shift 2
  tree=$(snapshot)
  scratch_git diff --no-ext-diff --no-textconv --no-color --submodule=short "--src-prefix=a/$prefix" \
    "--dst-prefix=b/$prefix" "$@" "${start:-$(scratch_git mktree </dev/null)}" "$tree" >"$scratch/changes"
  [ -z "$prefix" ] || [ $# = 0 ] || [ ! -s "$scratch/changes" ] || printf 'In %s:\n' "${prefix%/}"
  cat "$scratch/changes"
  inner=$(submodules <"$scratch/entries")
  [ -z "$inner" ] || printf '%s\n' "$inner" | while IFS= read -r path; do
    (
      was=${start:+$(resolve "$start:$path")}
      cd "./$path"
      # Of a submodule that is new, only what is uncommitted is shown.
      was=${was:+$(resolve "$was^{commit}")}
      show_changes "$prefix$path/" "${was:-$(resolve HEAD)}" "$@"
    ) </dev/null
  done
}

if [ "$scope" = repository ] && [ ! -e .git ]; then
  GIT_DEFAULT_HASH=sha1 git init -q --bare "$scratch/repository"
  export GIT_DIR="$scratch/repository" GIT_WORK_TREE="$PWD"
fi
bare=$(git rev-parse --is-bare-repository)
[ "$bare" = true ] || cd "$(git rev-parse --show-toplevel)"
head=$(resolve 'HEAD^{commit}')

if [ "$mode" = diff ]; then
  start=${1#-}
  shift
  show_changes '' "$start" "$@"
  exit
fi

tree=$(snapshot)
describe >"$scratch/description"
cat "$scratch/description"
echo
[ "$mode" != pack ] || pack "$@"
