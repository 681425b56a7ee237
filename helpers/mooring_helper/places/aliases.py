"""The earlier keys of stores that have moved. `sites` finds them; a keeper, which knows only its key, reads them."""

from __future__ import annotations

import os
from contextlib import suppress

from ..base.durable import read_document, write_document
from ..base.state import STORE_KEY, state_path
from .place import Place


def read_aliases(place: Place) -> dict[str, str]:
    """The current key for each earlier one. Paths in a sandbox never change, so its stores have none."""
    if place.sandbox is not None:
        return {}
    aliases = {}
    for name in place.tree.scan(_folder(place)):
        if STORE_KEY.match(name):
            current = str((read_document(place.tree, f"{_folder(place)}/{name}") or {}).get("key"))
            if STORE_KEY.match(current):
                aliases[name] = current
    return aliases


def store_keys(place: Place, key: str) -> list[str]:
    """Every key of the store that has or had this one, the current key first."""
    aliases = read_aliases(place)
    current = aliases.get(key, key)
    return [current, *sorted(earlier for earlier, now in aliases.items() if now == current != earlier)]


def write_alias(place: Place, earlier: str, current: str) -> None:
    """A key that is given as its own alias has none any more."""
    if earlier != current:
        _carry_directories(place, earlier, current)
        write_document(place.tree, f"{_folder(place)}/{earlier}", {"v": 1, "key": current})
        return
    with suppress(FileNotFoundError):
        os.unlink(f"{_folder(place)}/{earlier}")


def _carry_directories(place: Place, earlier: str, current: str) -> None:
    """A listing looks for each thread's chosen directory, so those are kept under the current key alone."""
    source, target = state_path("directories", earlier), state_path("directories", current)
    for name in place.tree.scan(source):
        os.makedirs(target, 0o700, exist_ok=True)
        with suppress(FileNotFoundError):  # Another command is carrying them too.
            os.rename(f"{source}/{name}", f"{target}/{name}")


def _folder(place: Place) -> str:
    return f"{place.run_folder}/aliases"
