"""The copy of a pinned thread, which becomes an entry of the trash if the thread vanishes from its store.

Until then it has no row in the ledger, so releases that know no pins never meet one.
"""

from __future__ import annotations

import fcntl
import os
import sqlite3
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Collection, Container, Iterator, Mapping

from ..base.errors import Refusal
from ..base.state import STORE_KEY, state_path
from ..base.tree import Tree
from ..places.place import Place, all_places
from ..places.sites import THREAD_ID, Site, find_site
from ..stores.base import Sighting
from ..system.writable import read_only_reason
from ..threads.marks.names import pinned_threads
from ..threads.summaries import summarise
from .copy_record import is_being_trashed, read_copy

if TYPE_CHECKING:
    from ..base import protocol


def tend(
    site: Site, pinned: Collection[str], sightings: Mapping[str, Sighting] | None = None, busy: Container[str] = ()
) -> list[protocol.HostWarning]:
    """Brings these threads' copies up to date. `sightings` is a scan of the store; `busy` ones have a writer."""
    if read_only_reason():
        return []
    warnings: list[protocol.HostWarning] = []
    keys = site.keys
    for thread in sorted(filter(THREAD_ID.match, pinned)):
        try:
            sighting = site.store.sight(thread) if sightings is None else sightings.get(thread)
            if _tend_one(site, thread, _find_folder(site.place, keys, thread), sighting, thread in busy):
                message = f"The pinned thread {thread} has vanished from {site.store.path}. Its copy is in the trash."
                warnings.append({"message": message, "remedy": {"kind": "restore_vanished", "id": thread}})
        except Exception as error:  # No copy may cost a listing.
            if not (isinstance(error, Refusal) and error.code in ("unsupported", "not_found")):
                reason = error.sentence if isinstance(error, Refusal) else f"{error}."
                warnings.append(f"The copy of the pinned thread {thread} is not up to date: {reason}")
    return warnings


def tend_all() -> None:
    """Every copy that there is. One whose pin is gone is dropped, unless it is all that is left of its thread."""
    for place in all_places():
        for key in filter(STORE_KEY.match, Tree().scan(_root(place))):
            threads = set(Tree().scan(f"{_root(place)}/{key}"))
            with suppress(OSError, Refusal, sqlite3.Error):
                if threads:
                    site = find_site(key)
                    tend(site, threads)
                    for thread in threads - pinned_threads(site):
                        if site.store.sight(thread):
                            discard(site, thread)


def discard(site: Site, thread: str) -> None:
    from .copying import drop_copy

    for key in site.keys if THREAD_ID.match(thread) else ():
        folder = f"{_root(site.place)}/{key}/{thread}"
        with _locked(folder, wait=True) as is_ours:
            if is_ours:
                drop_copy(folder)


def _tend_one(site: Site, thread: str, folder: str, sighting: Sighting | None, is_busy: bool) -> bool:
    """Says whether the copy went to the trash."""
    if sighting is None or is_being_trashed(folder):
        with _locked(folder, wait=False) as is_ours:
            if not is_ours:
                return False
            from .copying import account_for_absence

            return account_for_absence(site, thread, folder)
    copy = read_copy(folder)
    if copy and copy.stamp == sighting.stamp and (copy.is_whole or is_busy):
        return False
    # A subagent is part of its parent's copy, and leaves the store under its parent's entry.
    if copy is None and summarise(site, thread, sighting).kind == "subagent":
        return False
    from .copying import drop_copy, refresh

    os.makedirs(folder, 0o700, exist_ok=True)
    with _locked(folder, wait=False) as is_ours:
        # An unpin waits for this lock, so no copy is made behind its back.
        if is_ours and thread in pinned_threads(site):
            refresh(site, thread, folder, is_busy)
        elif is_ours:
            drop_copy(folder)
    return False


def _root(place: Place) -> str:
    """A sandbox's copies lie in a part of its folder that is never mounted, and so end with it."""
    return state_path("sandboxes", place.sandbox, "pinned") if place.sandbox else state_path("pinned")


def _find_folder(place: Place, keys: list[str], thread: str) -> str:
    """A copy stays under the key that its store had when it was made."""
    folders = [f"{_root(place)}/{key}/{thread}" for key in keys]
    return next(filter(os.path.isdir, folders), folders[0])


@contextmanager
def _locked(folder: str, wait: bool) -> Iterator[bool]:
    """False if there is no such folder, or if another command is at work on it."""
    try:
        fd = Tree().open_folder(folder)
    except FileNotFoundError:
        yield False
        return
    try:
        is_ours = False
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(fd, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_ours = os.path.samestat(os.fstat(fd), os.stat(folder))
        yield is_ours
    finally:
        os.close(fd)
