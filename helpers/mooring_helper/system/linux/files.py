"""Changing names and modes with the calls that follow no link."""

from __future__ import annotations

import ctypes
import errno
import os

RENAME_NOREPLACE = 1


def make_folder_accessible(folder: int, name: str) -> None:
    """Gives a folder mode 0700 without opening it, which its mode may forbid. A chmod by name would follow a link."""
    handle = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
    try:
        os.chmod(f"/proc/self/fd/{handle}", 0o700)
    finally:
        os.close(handle)


def rename_exclusively(source_folder: int, source: str, target_folder: int, target: str) -> None:
    """Renames, and has the kernel refuse if the target exists."""
    names = (source_folder, os.fsencode(source), target_folder, os.fsencode(target))
    renameat2 = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if renameat2 is None or renameat2(*names, RENAME_NOREPLACE) != 0:
        number = ctypes.get_errno() if renameat2 else errno.ENOSYS
        if number not in (errno.ENOSYS, errno.EINVAL):
            raise OSError(number, os.strerror(number), source)
        # This C library or filesystem lacks the flag, so the caller's look at the target has to do.
        os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder)
