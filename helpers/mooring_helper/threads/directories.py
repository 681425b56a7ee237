"""The directories that people chose for threads with `--dir`, where the harness does not note that itself."""

from __future__ import annotations

import os
from contextlib import suppress

from ..base.durable import read_document, write_document
from ..base.state import state_path
from ..base.tree import Tree
from ..places.sites import Site
from ..stores.values import name, stamp


def remember(site: Site, thread: str, directory: str) -> None:
    """Notes where a run on an existing thread was started. A failure only means that `--dir` is needed again."""
    with suppress(Exception):
        sighting = site.store.sight(thread)
        own = site.store.summarise(thread, sighting).directory if sighting else directory
        if own == directory:
            forget(site.key, thread)
        elif chosen(site, thread, own) != directory:
            write_document(Tree(), _path(site.key, thread), {"v": 1, "directory": directory, "insteadOf": own})


def chosen(site: Site, thread: str, own: str | None) -> str | None:
    """The thread's directory. A choice lapses once it is gone, or the store gives another than it did then."""
    with suppress(OSError):
        choice = read_document(Tree(), _path(site.key, thread))
        directory = name(choice.get("directory")) if choice and choice.get("insteadOf") == own else None
        if directory and site.place.tree.stat(directory):
            return directory
    return own


def forget(store_key: str, thread: str) -> None:
    with suppress(OSError):
        os.unlink(_path(store_key, thread))


def stamps(site: Site) -> dict[str, str]:
    """For each thread that has a choice, something that changes when that does."""
    with suppress(OSError):
        return {file[:-5]: stamp(status) for file, status in Tree().scan(state_path("directories", site.key)).items()}
    return {}


def _path(store_key: str, thread: str) -> str:
    return state_path("directories", store_key, f"{thread}.json")
