"""Forgetting stores that are gone, such as those of removed sandboxes. Every command reads the remembered ones."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from typing import TYPE_CHECKING, Mapping

from ..base import ledger
from ..base.documents import Json
from ..base.errors import Refusal
from ..base.state import state_path
from ..base.tree import Tree
from ..system.writable import read_only_reason
from .aliases import read_aliases
from .place import Place

if TYPE_CHECKING:
    from .sites import Site


def forget_gone(remembered: Mapping[str, Json], on_host: Mapping[str, Site], kept: int) -> None:
    """Spares the `kept` that were found last, those that have moved, and those that the trash still needs."""

    def is_gone(key: str) -> bool:
        sandbox = remembered[key].get("sandbox")
        if sandbox is not None:
            return not os.path.lexists(state_path("sandboxes", str(sandbox)))
        return key in on_host and not os.path.lexists(on_host[key].store.path)

    with suppress(OSError, Refusal, sqlite3.Error):
        gone = set(filter(is_gone, remembered))
        if len(gone) <= kept or read_only_reason():
            return
        aliases = read_aliases(Place())
        gone -= {*aliases, *aliases.values()}
        needed = "SELECT 1 FROM trash WHERE store = ? AND state NOT IN ('restored', 'undone', 'purged') LIMIT 1"
        files = Tree().scan(state_path("stores"))
        by_age = sorted((found.st_mtime_ns, name[:-5]) for name, found in files.items() if name[:-5] in gone)
        for _, key in by_age[:-kept]:
            if not ledger.query(needed, key, wait_s=0):
                os.unlink(state_path("stores", f"{key}.json"))
