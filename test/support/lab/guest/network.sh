#!/bin/bash
# network.sh STATE: the lab's outermost namespaces. Every machine is nested in them, and they last until stdin closes,
# which also happens when the test process is killed.
set -eu
if [ $$ != 1 ]; then
  unshare --net --pid --fork --kill-child bash "$0" || true
  exec rm -rf --one-file-system "$1"
fi
ip link add lab type bridge
ip link set lab up
# /proc is still the caller's, so this is the pid by which the caller knows us.
read -r pid _ </proc/self/stat
echo "$pid"
read -r _
