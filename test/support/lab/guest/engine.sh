#!/bin/bash
# engine.sh docker|podman STORES: starts an engine in this machine, as root, and returns once it answers.
# At the first start its store is made from the cached one, whose layers are linked rather than copied.
set -euo pipefail
shopt -s nullglob
kind=$1
cached=$2/$1

seed() { # STORE LAYERS RECORDS...
  local store=$1 layers=$2 layer
  shift 2
  [ ! -d "$store" ] || return 0
  mkdir -p "$store"
  tar -C "$cached" -c --no-wildcards-match-slash --exclude="$layers/*/diff" "$layers" "$@" | tar -C "$store" -x
  for layer in "$cached/$layers"/*/diff; do ln -s "$layer" "$store/${layer#"$cached"/}"; done
}

# Cgroups outlive the lab that made them. One that is in use cannot be removed.
find /sys/fs/cgroup/{,*/}mooring-lab /sys/fs/cgroup/{,*/}libpod_parent -mindepth 1 -depth -type d -mmin +30 \
  -delete 2>/dev/null || true

if [ "$kind" = docker ]; then
  seed /var/lib/docker overlay2 image
  socket=/run/docker.sock
  rm -f /run/docker.pid
  setsid dockerd --group "$USER_GROUP" --storage-driver overlay2 --cgroup-parent /mooring-lab --iptables=false \
    --ip-masq=false --bip 172.17.0.1/16 --shutdown-timeout 2 &>>/var/log/engine.log &
else
  seed /var/lib/containers/storage overlay overlay-images overlay-layers
  socket=/run/podman/podman.sock
  cat >/etc/containers/containers.conf <<END
[containers]
default_ulimits = []
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
END
  mkdir -p /run/podman /etc/cni/net.d
  # The stock network needs iptables, which the kernel may lack.
  cat >/etc/cni/net.d/87-podman-bridge.conflist <<END
{"cniVersion": "0.4.0", "name": "podman", "plugins": [{"type": "bridge", "bridge": "cni-podman0", "isGateway": true,
  "ipam": {"type": "host-local", "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[{"subnet": "10.88.0.0/16"}]]}}]}
END
  setsid podman --storage-driver overlay system service --time 0 "unix://$socket" &>>/var/log/engine.log &
fi
echo $! >/run/engine.pid

until curl -sf --unix-socket $socket http://engine/info >/dev/null; do
  kill -0 $! || { cat /var/log/engine.log; exit 1; }
  sleep 0.05
done
chgrp "$USER_GROUP" $socket
chmod 660 $socket
chmod 755 "$(dirname $socket)"
