#!/bin/bash
# install.sh        installs everything that packages/ describes, except in folders with a file `on-demand`
# install.sh NAME   installs packages/NAME and prints where it is
#
# A folder of packages/ may hold debian.txt, conda.txt, package.json, commit.txt (a commit of this repository, which is
# unpacked into source/) and build.sh (which runs last, in the target).
# Targets are named after the folder's content, so checkouts share them and an edit never meets a stale copy.
set -euo pipefail
shopt -s nullglob
packages=$(dirname "$(readlink -f "$0")")/packages
cache=/var/cache/mooring-lab
umask 022
mkdir -p "$cache"

missing_from_debian() {
  comm -23 <(sort -u "$@") <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u)
}

install_debian() (
  [ -n "$(missing_from_debian "$@")" ] || exit 0
  exec 9>"$cache/debian.lock"
  flock 9
  mapfile -t missing < <(missing_from_debian "$@")
  [ ${#missing[@]} -gt 0 ] || exit 0
  echo "lab: installing ${missing[*]}"
  # Servers belong inside lab machines: keep apt from starting them on this one.
  if [ ! -e /usr/sbin/policy-rc.d ]; then
    trap 'rm /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 \
    -o Dpkg::Options::=--force-unsafe-io "${missing[@]}" >/dev/null
)

unpack_commit() {
  local checkout=$packages/../../../..
  git -C "$checkout" cat-file -e "$1" || {
    echo "lab: this checkout's history lacks commit $1. Use a full clone, or run: git fetch --unshallow"
    exit 1
  }
  mkdir source
  git -C "$checkout" archive "$1" | tar -x -C source
}

install_folder() {
  local source=$packages/$1 digest target
  digest=$(cd "$source" && find -L . -type f ! -name debian.txt -print0 | LC_ALL=C sort -z | xargs -0r sha256sum | sha256sum)
  target=$cache/$1-${digest:0:12}
  [ ! -e "$source/debian.txt" ] || install_debian "$source/debian.txt" >&2
  [ -e "$target/.complete" ] || (
    exec 9>"$target.lock"
    flock 9
    [ ! -e "$target/.complete" ] || exit 0
    echo "lab: installing $1"
    rm -rf --one-file-system "$target"
    if [ -e "$source/conda.txt" ]; then
      command -v micromamba >/dev/null || { echo "lab: $1 comes from conda-forge: install micromamba first"; exit 1; }
      flock "$cache/conda.lock" micromamba create -q -y -p "$target" --override-channels -c conda-forge -f "$source/conda.txt"
    fi
    mkdir -p "$target"
    cp -rL "$source/." "$target"
    cd "$target"
    [ ! -e commit.txt ] || unpack_commit "$(cat commit.txt)"
    # A Node from conda.txt goes first, since install scripts pick binaries for the Node that runs them.
    [ ! -e package.json ] || PATH=$target/bin:$PATH npm install --prefix . --no-audit --no-fund --loglevel error
    [ ! -e build.sh ] || bash build.sh
    touch .complete
  ) >&2
  echo "$target"
}

if [ $# -gt 0 ]; then
  install_folder "$1"
  exit
fi

jobs=()
for folder in "$packages"/*/; do
  [ ! -e "$folder/conda.txt" ] || command -v micromamba >/dev/null || continue
  [ -e "$folder/debian.txt" ] || [ -e "$folder/on-demand" ] || { install_folder "$(basename "$folder")" >/dev/null & jobs+=($!); }
done
install_debian "$packages"/*/debian.txt >&2
for list in "$packages"/*/debian.txt; do
  install_folder "$(basename "$(dirname "$list")")" >/dev/null & jobs+=($!)
done
for job in "${jobs[@]}"; do wait "$job"; done
