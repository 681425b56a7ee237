"""The images that were pasted into runs. Each is kept for seven days."""

from __future__ import annotations

import os
import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..base.state import state_path
from ..base.tree import Tree
from ..places.sandbox.folder import TOOLS, Folder, all_folders

if TYPE_CHECKING:
    from ..base import protocol


KEPT_S = 7 * 24 * 3600


class Shelf(NamedTuple):
    path: str
    seen_as: str  # By a harness of the place.


def find_shelf(sandbox: str | None) -> Shelf:
    """A sandbox's lies in its read-only mount, where no agent can put a link or renew a file."""
    if sandbox is None:
        return Shelf(state_path("images"), state_path("images"))
    folder = Folder(sandbox)
    folder.read()
    return Shelf(folder.path("tools", "images"), f"{TOOLS}/images")


def keep(shelf: Shelf, name: str, sock: socket.socket) -> None:
    from .copying import place_entry

    # The host's folder tells each later helper that there may be images to remove, also in a sandbox.
    os.makedirs(state_path("images"), 0o700, exist_ok=True)
    remove_old_images()
    entry: protocol.PlacedEntry = {
        "path": name,
        "kind": "file",
        "bytes": 0,
        "mode": 0o600,
        "target": None,
        "replaces": True,
    }
    with Tree().folder(shelf.path, create=True) as folder, sock.makefile("rb") as source:
        place_entry(folder, name, entry, source)


def remove_old_images() -> None:
    with suppress(OSError):
        for path in [state_path("images"), *(folder.path("tools", "images") for folder in all_folders())]:
            for name, found in Tree().scan(path).items():
                if time.time() - found.st_mtime > KEPT_S:
                    with suppress(OSError):
                        os.unlink(f"{path}/{name}")
