"""Changing names and modes after a look. Only a program of the same account could come between the two."""

from __future__ import annotations

import errno
import os
import stat


def make_folder_accessible(folder: int, name: str) -> None:
    if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), name)
    os.chmod(name, 0o700, dir_fd=folder)


def rename_exclusively(source_folder: int, source: str, target_folder: int, target: str) -> None:
    try:
        os.lstat(target, dir_fd=target_folder)
    except FileNotFoundError:
        os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder)
    else:
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), source)
