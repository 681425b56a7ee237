#!/bin/sh
# Usage: pointers.sh REVISION...
#
# Prints the OID of each Git LFS pointer among the objects that `git rev-list` finds. It needs no git-lfs.
set -eu
export LC_ALL=C

objects=$(git rev-list --objects --missing=allow-promisor --filter=blob:limit=1024 "$@" --)
printf '%s\n' "$objects" | cut -d' ' -f1 | git cat-file --batch-check='%(objecttype) %(objectname)' |
  sed -n 's/^blob //p' | git cat-file --batch | tr -d '\000' |
  sed -n '/^version https:\/\/git-lfs/,/^size /s/^oid sha256:\([0-9a-f]\{64\}\)$/\1/p' | sort -u
