"""Where a thread's prompts are kept.

A keeper looks for them under the key that the store had when its run began, and an older helper under the current
one. So for a store that has moved, one of those names is the folder and the others are links to it.
"""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress

from ..places.aliases import store_keys
from ..places.place import Place
from .lease import lease_name

NUMBER_DIGITS = 10


def queue_folder(place: Place, store_key: str, thread: str) -> str:
    parent = f"{place.run_folder}/prompts"
    paths = [f"{parent}/{lease_name(key, thread)}" for key in reversed(store_keys(place, store_key))]
    if len(paths) > 1 and len({os.path.realpath(path) for path in paths}) > 1:
        # On a disk that takes no writes, the oldest prompts can still be read.
        with suppress(OSError), place.tree.folder(parent, create=True) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _join(paths)
    return next((path for path in paths[:-1] if os.path.isdir(path)), paths[-1])


def _join(paths: list[str]) -> None:
    """Safe to repeat after a crash at any step."""
    kept = os.path.realpath(next(filter(os.path.isdir, paths), paths[-1]))
    os.makedirs(kept, 0o700, exist_ok=True)
    for path in paths:
        if os.path.realpath(path) == kept:
            continue
        if os.path.islink(path):
            os.unlink(path)
        elif os.path.isdir(path):
            _empty_into(path, kept)
        os.symlink(os.path.basename(kept), path)


def _empty_into(source: str, target: str) -> None:
    """Parked prompts join the end of the queue. Any other keeps its number, by which its keeper may know it."""
    from .prompts import FILE_NAME

    names = sorted(os.listdir(source))
    last = max((int(found[1]) for found in map(FILE_NAME.match, os.listdir(target)) if found), default=0)
    for marker in filter(None, map(FILE_NAME.match, names)):
        number, prompt_id, state = marker.groups()
        last = last + 1 if state == "parked" else max(last, int(number))
        moved = f"{last:0{NUMBER_DIGITS}}" if state == "parked" else number
        for name in names:
            if name.startswith(f"{number}-{prompt_id}.") and name != marker[0]:
                with suppress(FileExistsError):
                    os.link(f"{source}/{name}", f"{target}/{moved}{name[NUMBER_DIGITS:]}")
        # The marker is the prompt, so this one step moves it.
        os.rename(f"{source}/{marker[0]}", f"{target}/{moved}{marker[0][NUMBER_DIGITS:]}")
    for name in names:
        if not FILE_NAME.match(name):
            os.unlink(f"{source}/{name}")
    os.rmdir(source)
