"""Clearing away the helpers of other releases, with their caches. One that is needed again is uploaded again."""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from contextlib import suppress

from ..base.errors import CannotTell
from ..base.state import state_path
from ..base.tree import Tree
from ..system.processes import read_table
from ..system.writable import read_only_reason

UNUSED_S = 24 * 3600


def remove_old_helpers(kept: int) -> None:
    """Spares the `kept` that were used last, those used within a day, and those that anything runs from."""
    with suppress(OSError, CannotTell):
        used_s = {name: _last_use_s(found) for name, found in Tree().scan(state_path("helpers")).items()}
        older = sorted(used_s, key=used_s.__getitem__)[:-kept]
        unused = [version for version in older if time.time() - used_s[version] > UNUSED_S]
        if unused and not read_only_reason():
            # A keeper names its folder in its arguments, also in a sandbox.
            arguments = "\0".join(word for process in read_table().all for word in process.argv)
            for version in unused:
                if f"/{version}/" not in arguments:
                    with suppress(OSError):
                        _remove(version)


def _last_use_s(found: os.stat_result) -> float:
    """Older releases do not renew their folder's time, but read the folder at each login."""
    return max(found.st_mtime, found.st_atime)


def _remove(version: str) -> None:
    with Tree().folder(state_path("helpers", version)) as folder:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)  # A helper that serves a link shares this lock.
        for sandbox in Tree().scan(state_path("sandboxes")):
            _remove_folder(state_path("sandboxes", sandbox, "tools", version))
        for name in Tree().scan(state_path("cache")):
            if name.startswith(f"inventory-{version}."):
                os.unlink(state_path("cache", name))
        _remove_folder(state_path("helpers", version))


def _remove_folder(path: str) -> None:
    """It loses its name first, so that a part of it is never taken for the whole."""
    doomed = state_path("helpers", f".mooring-{os.urandom(8).hex()}")
    with suppress(FileNotFoundError):
        os.rename(path, doomed)
    shutil.rmtree(doomed, ignore_errors=True)
