"""The files that hold marks. Each has all of the host's marks of one kind, so that a listing reads it once.

Each change is a rename into one folder, whose time tells those who follow the host to look again.
"""

from __future__ import annotations

import fcntl
import time
from contextlib import contextmanager
from typing import Dict, Iterator, NamedTuple, Tuple

from ...base.documents import Json
from ...base.durable import read_document, write_document
from ...base.errors import Refusal
from ...base.state import state_path
from ...base.tree import Tree
from ...places.aliases import read_aliases
from ...places.place import Place

VERSION = 1
LOCK_WAIT_S = 10.0

Address = Tuple[str, str]  # A store's current key, and a thread's id.
Entries = Dict[Address, Json]


class MarkFile(NamedTuple):
    name: str
    is_precious: bool  # It is synced, and if it is damaged it is not started afresh.

    @property
    def path(self) -> str:
        return state_path("marks", self.name)

    def read(self) -> Entries:
        document = read_document(Tree(), self.path)
        if document is None or not (document or self.is_precious):
            return {}
        stores = document.get("stores")
        if document.get("v") != VERSION or not isinstance(stores, dict):
            message = f"{self.path} is damaged, or was written by a newer Mooring."
            raise Refusal("store_unreadable", message, {"kind": "upgrade_or_repair"})
        aliases = read_aliases(Place())
        return {
            (aliases.get(key) or key, thread): entry
            for key, threads in stores.items()
            if isinstance(threads, dict)
            for thread, entry in threads.items()
            if isinstance(entry, dict)
        }

    @contextmanager
    def edit(self, wait_s: float = LOCK_WAIT_S) -> Iterator[Entries]:
        """Writes the entries back if the block changes them. Empty ones are left out."""
        with locked(wait_s):
            entries = self.read()
            before = {address: dict(entry) for address, entry in entries.items()}
            yield entries
            kept = {address: entry for address, entry in entries.items() if entry}
            if kept != before:
                stores: Json = {}
                for (key, thread), entry in kept.items():
                    stores.setdefault(key, {})[thread] = entry
                write_document(Tree(), self.path, {"v": VERSION, "stores": stores}, sync=self.is_precious)


@contextmanager
def locked(wait_s: float = LOCK_WAIT_S) -> Iterator[None]:
    deadline = time.monotonic() + wait_s
    with Tree().folder(state_path("marks"), create=True) as folder:
        while not _try_lock(folder):
            if time.monotonic() > deadline:
                message = "Mooring's names and pins are locked by another command."
                raise Refusal("store_busy", message, {"kind": "find_ledger_holder"})
            time.sleep(0.005)
        try:
            yield
        finally:
            fcntl.flock(folder, fcntl.LOCK_UN)  # A listing's forks may have inherited the descriptor.


def _try_lock(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
