#!/bin/bash
# Process 1 of a machine: builds its root in $DISK, joins the bridge, starts its services, and reaps until stdin closes.
# Of the real machine it sees /usr and /etc through overlays, and the checkout and the package cache read-only.
set -eu
read -r pid _ </proc/self/stat

ip -batch - <<END
link set lo up
link add eth0 address $MAC type veth peer name $PORT netns $NETWORK
address add $ADDRESS/16 dev eth0
link set eth0 up
END
nsenter --net="$NETWORK" ip link set "$PORT" master lab up
echo "$NAME" >/proc/sys/kernel/hostname

cd "$DISK"
rm -rf work
mkdir -p work/{usr,etc} usr/local root/{usr,etc,proc,sys,dev,run,tmp,root,opt/mooring,var/{tmp,lib,log}} "root$CACHE"
chmod 1777 root/tmp root/var/tmp
cp -Pn /bin /sbin /lib /lib64 root 2>/dev/null || true
ln -sfn /run root/var/run
mount --bind root root
for tree in usr etc; do
  mount -t overlay overlay -o "volatile,lowerdir=/$tree,upperdir=$DISK/$tree,workdir=$DISK/work/$tree" "root/$tree"
done
cd root
mount --bind ../local usr/local
mount --bind -o ro "$NODE" usr/local/bin/node
mount --bind -o ro "$CHECKOUT" opt/mooring
mount --bind -o ro "$CACHE" ".$CACHE"
mount --bind ../../hosts etc/hosts
mount -t proc proc proc
mount -t sysfs sysfs sys
mount --rbind /sys/fs/cgroup sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
mkdir -p dev/pts run/sshd
mkdir -m 1777 dev/shm run/lock
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev
ln -s pts/ptmx dev/ptmx
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
cat /proc/sys/kernel/random/uuid >run/boot-id
mount --bind run/boot-id proc/sys/kernel/random/boot_id
pivot_root . .
umount -l .
cd /

# The versioned name keeps working on a host whose `python3` is removed or replaced.
env -i "$PYTHON" -IS /opt/mooring/test/support/lab/guest/relay.py </dev/null >&2
for script in /etc/lab/boot.d/*; do
  [ ! -e "$script" ] || env -i PATH="$PATH" bash -e "$script" </dev/null >&2
done
echo "$pid"
exec -c -a init bash --norc -c 'read -r _'
