#!/bin/sh
# Usage: survey.sh history | unsaved [COMMIT...]
#
# Prints lines of "KEY VALUE" about the checkout in the current directory, and none outside a repository. It writes nothing.
#
#   history  its main folder, its remote, its first commit, and a sample of commits, by which a clone tells what it lacks
#   unsaved  how many changes are uncommitted, and how many commits neither a remote nor a COMMIT reaches
set -eu
export GIT_OPTIONAL_LOCKS=0
git rev-parse --git-dir >/dev/null 2>&1 || exit 0
head=$(git rev-parse -q --verify 'HEAD^{commit}' || :)

if [ "$1" = unsaved ]; then
  changes=$(git status --porcelain)
  printf '%s' "$changes" | awk 'END { print "changed", NR }'
  shift
  [ -z "$head" ] || echo "unpushed $(git rev-list --count "$head" --not --remotes "$@" --)"
  exit
fi

common=$(cd "$(git rev-parse --git-common-dir)" && pwd -P)
case $common in
  */.git) folder=${common%/.git} ;;
  *) folder=$(git rev-parse --show-toplevel 2>/dev/null) || folder=$common ;;
esac
printf 'folder %s\n' "$folder"
remote=$(git config remote.origin.url || git config "remote.$(git remote | head -n 1).url" || :)
[ -z "$remote" ] || printf 'remote %s\n' "$remote" | sed -E 's#^(remote https?://)[^/]*@#\1#'
[ -n "$head" ] || exit 0
echo "root $(git rev-list --first-parent --max-parents=0 "$head")"
# The newest 1,000, then ever fewer: at most a tenth more commits travel than are missing.
git rev-list "$head" | awk 'NR <= 1000 || NR >= next_one { print "commit", $0; next_one = NR * 1.1 }'
