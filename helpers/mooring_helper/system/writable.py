"""Whether Mooring may change anything on this host."""

from __future__ import annotations

import os
import sys

from ..base.errors import Refusal
from ..base.state import state_path

NETWORK_FILESYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "9p", "afs", "ceph", "lustre", "gpfs", "virtiofs", "vboxsf")
NETWORK_FUSE = ("fuse.sshfs", "fuse.glusterfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse", "fuse.juicefs")


def network_filesystem() -> str | None:
    """The type of the network filesystem that holds the state folder, if one does."""
    path = os.path.realpath(state_path()) + "/"
    deepest, kind = "", ""
    try:
        with open("/proc/self/mounts", errors="surrogateescape") as mounts:
            for line in mounts:
                _, point, filesystem = line.split(" ")[:3]
                point = point.replace("\\040", " ").rstrip("/") + "/"
                if path.startswith(point) and len(point) >= len(deepest):
                    deepest, kind = point, filesystem
    except OSError:
        return None
    return kind if kind in NETWORK_FILESYSTEMS + NETWORK_FUSE else None


def read_only_reason() -> Refusal | None:
    if not sys.platform.startswith("linux"):
        return Refusal("unsupported_host", "Mooring only lists and reads threads on a machine that is not Linux.")
    filesystem = network_filesystem()
    if filesystem:
        return Refusal(
            "read_only_host",
            f"{state_path()} is on {filesystem}, where a lock can be lost, so Mooring only reads here.",
            {"kind": "move_state"},
        )
    if _is_mounted_read_only(state_path()):
        message = f"{state_path()} is on a read-only filesystem, so Mooring only reads here."
        return Refusal("read_only_host", message, {"kind": "remount"})
    return None


def require_writable() -> None:
    refusal = read_only_reason()
    if refusal:
        raise refusal


def _is_mounted_read_only(path: str) -> bool:
    try:
        return bool(os.statvfs(path).f_flag & os.ST_RDONLY)
    except FileNotFoundError:
        return _is_mounted_read_only(os.path.dirname(path))
    except OSError:
        return False
