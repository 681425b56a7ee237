#!/bin/sh
# Usage: lfs.sh missing | pack | store | lacking TREE | fill TREE
#
# Carries the content of Git LFS files from one repository to another. It contacts no LFS server.
#
#   missing  those of the ids on stdin whose content this repository lacks. It fails without git-lfs
#   pack     a git pack of the contents whose ids are on stdin, as far as this repository has them
#   store    stores the contents of such a pack, from stdin, and changes no file
#
# For a checkout that has just been made of TREE:
#
#   lacking  lines of "KEY VALUE": each submodule, each file that is a pointer, and each content that is missing
#   fill     stores a pack too, and then puts the contents in place of their pointers. It changes no other file
set -eu
mode=$1 tree=${2-}
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT PIPE TERM

# git-lfs installs its hooks wherever git would look for them, and the files may hold hooks of their own.
# Not `command git`: its failure ends a Mac's sh even where it is tested.
git() { env git -c core.hooksPath="$scratch/hooks" -c lfs.url=file:///dev/null -c core.quotePath=false "$@"; }
as_it_came() { (export GIT_INDEX_FILE="$scratch/index" && git -c core.splitIndex=false "$@"); }
make_scratch() { env GIT_DEFAULT_HASH=sha1 git init -q --bare "$scratch/repository"; }
in_scratch() { git --git-dir="$scratch/repository" -c core.compression=0 "$@"; }
has_lfs() { git config filter.lfs.smudge >/dev/null && git lfs version >/dev/null 2>&1; }
find_store() { store=$(git lfs env 2>/dev/null | sed -n 's/^LocalMediaDir=//p'); }

# Sets `file` to where the content with that OID is kept, and fails if it is not there.
is_stored() {
  rest=${1#??}
  file="$store/${1%"$rest"}/${rest%"${rest#??}"}/$1"
  [ -f "$file" ]
}

# Lines of "OID PATH". A path with odd characters is in git's quotes.
list_pointers() {
  as_it_came read-tree --no-recurse-submodules "$tree"
  as_it_came grep --text --no-color --no-line-number --no-column --no-recurse-submodules \
    -E -e '^oid sha256:[0-9a-f]{64}$' -- ':(attr:filter=lfs)' |
    sed -E 's/^(.*):oid sha256:(.*)$/\2 \1/'
}

# Each content is stored under its own digest, whatever the sender took it for.
store_pack() {
  make_scratch
  in_scratch index-pack --stdin >/dev/null
  in_scratch cat-file --batch-all-objects --batch-check='%(objectname)' | while read -r blob; do
    in_scratch cat-file blob "$blob" | git lfs clean >/dev/null
  done
}

list_missing() {
  find_store
  while read -r oid _; do
    is_stored "$oid" || echo "$oid"
  done
}

case $mode in
  missing)
    git lfs version >/dev/null
    list_missing
    ;;
  store) store_pack ;;
  lacking)
    git ls-tree -r -d "$tree" | sed -n 's/^160000 commit [0-9a-f]*./submodule /p'
    list_pointers >"$scratch/pointers"
    sed 's/^[^ ]* /pointer /' "$scratch/pointers"
    [ -s "$scratch/pointers" ] && has_lfs || exit 0
    echo "lfs ready"
    list_missing <"$scratch/pointers" | sed 's/^/wanted /'
    ;;
  pack)
    find_store
    make_scratch
    while read -r oid; do
      if is_stored "$oid"; then printf '%s\n' "$file"; fi
    done | in_scratch hash-object -w --no-filters --stdin-paths | in_scratch pack-objects -q --window=0 --stdout
    ;;
  fill)
    store_pack
    find_store
    list_pointers | while IFS= read -r line; do
      if is_stored "${line%% *}"; then printf '%s\n' "${line#* }"; fi
    done >"$scratch/paths"
    [ -s "$scratch/paths" ] || exit 0
    as_it_came checkout-index --force --stdin <"$scratch/paths"
    # The index still has the sizes of the pointers, by which git would take the files for changed.
    git ls-files --stage | awk -F '\t' 'NR == FNR { filled[$0]; next } $2 in filled' "$scratch/paths" - >"$scratch/entries"
    git update-index --index-info <"$scratch/entries"
    git update-index -q --refresh || :
    ;;
esac
