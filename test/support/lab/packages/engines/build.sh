#!/bin/bash
# Builds the shipped Dockerfile for real, and leaves the image in two stores, docker/ and podman/, which lab hosts
# start from. No image can be pulled, so the base is made here, of Debian and of this machine's Node.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH

if [ $$ != 1 ]; then
  # The engine shares this machine's network, to reach the package registries. Without a bridge it deletes docker0.
  if ip link show docker0 &>/dev/null; then
    echo "lab: this machine runs a Docker engine of its own. Stop it and delete docker0, or test in a VM." >&2
    exit 1
  fi
  exec unshare --mount --pid --fork --kill-child --mount-proc bash build.sh
fi

node=$(readlink -f "$(command -v node)")
npm=$(dirname "$(dirname "$(readlink -f "$(command -v npm)")")")
packages=$(node -p '["claude", "codex"].flatMap((name) => Object.entries(require(`./${name}.json`).dependencies))
  .filter(([name]) => /\/(claude-code|codex)$/.test(name)).map((pair) => pair.join("@")).join(" ")')

mmdebstrap --quiet --variant=apt --mode=root --dpkgopt=force-unsafe-io "$(. /etc/os-release && echo "$VERSION_CODENAME")" base
install -D "$node" base/usr/local/bin/node
mkdir -p base/usr/local/lib/node_modules
cp -r "$npm" base/usr/local/lib/node_modules/npm
ln -s ../lib/node_modules/npm/bin/npm-cli.js base/usr/local/bin/npm
# The build must find and trust the registry that this machine does.
install -D -m 644 "${NODE_EXTRA_CA_CERTS:-/etc/ssl/certs/ca-certificates.crt}" base/usr/local/etc/registry.crt
printf 'registry=%s\ncafile=/usr/local/etc/registry.crt\n' "$(npm config get registry)" >base/usr/local/etc/npmrc

# For tests of the thin layer, which is built where there is no network.
mkdir apt
(
  cd apt
  apt-get -qq -o APT::Sandbox::User=root download dtach
  deb=$(echo dtach_*.deb)
  dpkg-deb -f "$deb" >Packages
  printf 'Filename: ./%s\nSize: %s\nSHA256: %.64s\n' "$deb" "$(stat -c %s "$deb")" "$(sha256sum "$deb")" >>Packages
)

resolver=$(cat /etc/resolv.conf)
mkdir -p /etc/docker /var/lib/containers
for private in /run /etc/docker /var/lib/containers; do mount -t tmpfs tmpfs "$private"; done
[ -e /etc/resolv.conf ] || install -D -m 644 /dev/stdin "$(readlink -m /etc/resolv.conf)" <<<"$resolver"
export DOCKER_HOST=unix:///run/builder.sock DOCKER_CONFIG=/run/docker-client DOCKER_BUILDKIT=0
dockerd --host "$DOCKER_HOST" --data-root "$PWD/docker" --storage-driver overlay2 --cgroup-parent /mooring-lab \
  --bridge=none --iptables=false --ip-forward=false --ip-masq=false &>dockerd.log &
engine=$!
until docker version &>/dev/null; do
  kill -0 $engine || { cat dockerd.log; exit 1; }
  sleep 0.1
done

tar -C base -c . | docker import - lab-base >/dev/null
rm -rf --one-file-system base
tar -c Dockerfile install-tools.sh | docker build --quiet --network host --tag lab-sandbox \
  --build-arg BASE=lab-base --build-arg PACKAGES="$packages" - >/dev/null
docker save lab-sandbox | podman --root "$PWD/podman" --storage-driver overlay --cgroup-manager cgroupfs \
  --events-backend none --runtime runc load --quiet >/dev/null
kill $engine
wait $engine
