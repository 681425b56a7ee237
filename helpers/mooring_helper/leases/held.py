"""Finding the leases that are held. A place keeps a file for every thread that was ever leased, so few are read."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from typing import Collection, Iterable, NamedTuple

from ..base import ledger
from ..base.documents import parse_object
from ..base.errors import Refusal
from ..places.aliases import store_keys
from ..places.place import Place
from .lease import Owner, lease_name, read_owner
from .records import list_runs, read_run

MOVING = ("leaving", "departed", "arriving", "staged", "publishing")
# The states in which a plan owns its threads' leases, with the kind of owner.
UNSETTLED = {"deleting": "delete", "restoring": "restore", **dict.fromkeys(MOVING, "move")}
FEW_THREADS = 100  # For more, one list of the folder is quicker than a look for each.


class Leases(NamedTuple):
    owners: dict[str, Owner]  # By lease name.
    ended_ms: dict[str, int]  # When the free ones were last released.

    def update(self, later: Leases) -> None:
        """An owner that has let go since is kept."""
        self.owners.update(later.owners)
        self.ended_ms.update(later.ended_ms)


def all_leases(place: Place) -> Leases:
    """Slow on an old host. It is for after a crash or damage."""
    return _read(place, _names(place))


def leases_of_threads(place: Place, keys: list[str], threads: Collection[str]) -> Leases:
    if len(threads) <= FEW_THREADS:
        return _read(place, [lease_name(key, thread) for key in keys for thread in threads])
    # A name that is a hash does not show its thread.
    parts = ((name, name.partition("-")) for name in _names(place))
    return _read(
        place, [name for name, (key, _, thread) in parts if name[0] == "@" or (key in keys and thread in threads)]
    )


def leases_of_runs(place: Place) -> Leases:
    """Of the thread that each run was started for, and the one on its screen. Its harness shows any others."""
    names = []
    for run_id in list_runs(place):
        with suppress(OSError):
            run = read_run(place, run_id)
            if run:
                names += _lease_names(place, run.store, filter(None, {run.thread, run.first_thread}))
    return _read(place, names)


def leases_of_plans(place: Place) -> Leases:
    """Of the deletes, restores and moves that are not settled. It waits for no ledger, and needs none."""
    try:
        rows = ledger.query(f"SELECT store, manifest FROM trash WHERE state IN {tuple(UNSETTLED)}", wait_s=0.05)
        plans = [(store, (parse_object(str(manifest).encode()) or {})["threads"]) for store, manifest in rows]
    except (Refusal, sqlite3.Error, KeyError):
        return all_leases(place)
    return _read(place, [name for store, threads in plans for name in _lease_names(place, store, threads)])


def _lease_names(place: Place, store_key: str, threads: Iterable[str]) -> list[str]:
    keys = store_keys(place, store_key)
    return [lease_name(key, thread) for thread in threads for key in keys]


def _names(place: Place) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError), place.tree.folder(f"{place.run_folder}/leases") as fd:
        return os.listdir(fd)
    return []


def _read(place: Place, names: list[str]) -> Leases:
    leases, folder = Leases({}, {}), f"{place.run_folder}/leases"
    with suppress(FileNotFoundError, NotADirectoryError), place.tree.folder(folder) as fd:
        for name in names:
            try:
                found = os.stat(name, dir_fd=fd, follow_symlinks=place.tree.follows_links)
            except OSError:
                continue
            leases.ended_ms[name] = found.st_mtime_ns // 1_000_000
            owner = read_owner(place, f"{folder}/{name}") if found.st_size else None
            if owner:
                leases.owners[name] = owner
    return leases
