"""Forgetting the marks of threads that are gone for good."""

from __future__ import annotations

from contextlib import suppress
from typing import Callable, Iterable

from ...base import ledger
from ...base.errors import Refusal
from ...leases.lease import Lease
from ...leases.records import read_run, sandbox_of
from ...places.aliases import store_keys
from ...places.place import Place
from ...places.sites import find_site
from . import names, unread
from .files import Address

IN_TRASH = "SELECT id, store, thread FROM trash WHERE state NOT IN ('restored', 'undone', 'purged')"


def forget_marks(store_key: str, thread: str, leaving_entry: str = "") -> None:
    """Unless a store or the trash has another copy of the thread. For a sandbox's entry, it covers all its threads."""
    if store_key == "sandbox":
        _forget(lambda address: sandbox_of(address[0]) == thread, leaving_entry)
    else:
        wanted = (store_keys(Place(), store_key)[0], thread)
        _forget(lambda address: address == wanted, leaving_entry)


def find_orphans(addresses: Iterable[Address], leaving_entry: str = "") -> list[Address]:
    """Those that are in no store, no run and no entry of the trash. One that cannot be looked for is none."""
    trashed = {(row["store"], row["thread"]) for row in ledger.query(IN_TRASH) if row["id"] != leaving_entry}
    orphans = []
    for key, thread in addresses:
        copies = [("sandbox", sandbox_of(key)), *((one, thread) for one in store_keys(Place(), key))]
        with suppress(OSError, Refusal):
            if trashed.isdisjoint(copies) and not _is_present(key, thread):
                orphans.append((key, thread))
    return orphans


def _forget(is_wanted: Callable[[Address], bool], leaving_entry: str) -> None:
    for file in (names.FILE, unread.FILE):
        with suppress(OSError, Refusal):
            if any(map(is_wanted, file.read())):
                with file.edit() as entries:
                    for orphan in find_orphans(filter(is_wanted, entries), leaving_entry):
                        del entries[orphan]


def _is_present(key: str, thread: str) -> bool:
    try:
        site = find_site(key)
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
        return False
    is_held = Lease(site.place, key, thread).standing().state != "gone"
    return is_held or site.store.sight(thread) is not None or read_run(site.place, thread) is not None
