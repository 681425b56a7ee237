"""Whether Mooring may change anything on this host."""

from __future__ import annotations

import os
import sys

from ..base.errors import CannotTell, Refusal
from ..base.state import state_path
from . import ON_MAC
from .machine import mounts

NETWORK_FILESYSTEMS = ("nfs", "nfs4", "cifs", "smb3", "9p", "afs", "ceph", "lustre", "gpfs", "virtiofs", "vboxsf")
NETWORK_FUSE = ("fuse.sshfs", "fuse.glusterfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse", "fuse.juicefs")
NETWORK_ON_MAC = ("smbfs", "afpfs", "webdav", "macfuse", "osxfuse")


def network_filesystem() -> str | None:
    """The type of the network filesystem that holds the state folder, if one does."""
    path = os.path.realpath(state_path()) + "/"
    deepest, kind = "", ""
    try:
        for mounted, filesystem in mounts():
            point = mounted.rstrip("/") + "/"
            if path.startswith(point) and len(point) >= len(deepest):
                deepest, kind = point, filesystem
    except (OSError, CannotTell):
        return None
    return kind if kind in NETWORK_FILESYSTEMS + NETWORK_FUSE + NETWORK_ON_MAC else None


def read_only_reason() -> Refusal | None:
    if not ON_MAC and sys.platform != "linux":
        return Refusal("unsupported_host", f"Mooring only lists and reads threads on {sys.platform}.")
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
    return _check_footing() if ON_MAC else None


def _check_footing() -> Refusal | None:
    from .posix.footing import find_flaw

    flaw = find_flaw()
    return Refusal("read_only_host", f"Mooring only reads on this Mac, since {flaw}.") if flaw else None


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
