"""Which repository a directory belongs to."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..places.place import find_place
from ..work.checkouts import Checkouts

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["locate"]

MAX_TEXT = 4096


def locate(params: protocol.CheckoutsLocate) -> protocol.CheckoutsLocateReply:
    """For each of `directories` in `sandbox`, its checkout and its own path from that checkout's root, or null."""
    tree = find_place(params["sandbox"]).tree
    checkouts = Checkouts(tree)

    def describe(directory: str) -> protocol.LocatedCheckout | None:
        if not os.path.isabs(directory) or len(directory) > MAX_TEXT:
            return None
        try:
            directory = tree.real_path(directory)
        except (OSError, ValueError):
            return None
        found = checkouts.around(directory)
        if found is None or found.remote is None:
            return None
        return {
            "remote": found.remote[:MAX_TEXT],
            "branch": found.branch and found.branch[:MAX_TEXT],
            "head": found.head,
            "prefix": os.path.relpath(directory, found.root),
        }

    return {"checkouts": [describe(directory) for directory in params["directories"]]}
