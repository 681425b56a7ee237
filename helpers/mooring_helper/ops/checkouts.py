"""Which repository a directory belongs to, and the host's own clones of a repository."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..base.errors import Refusal
from ..places.place import find_place
from ..system.writable import require_writable
from ..wire.streams import Stream, serve
from ..work import clones, receiving
from ..work.checkouts import Checkouts
from ..work.git import Git
from ..work.making import check_vacant
from ..work.worktrees import find_worktree

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["clone", "find", "known", "locate", "vacancy"]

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


def find(params: protocol.CheckoutsFind) -> protocol.CheckoutsFindReply:
    return {"clones": clones.find_clones(params["likely"], params["search"], params["root"])}


def known(params: protocol.CheckoutsKnown) -> protocol.CheckoutsKnownReply:
    clone, name = params["clone"], params["worktree"]
    if clone is None:
        if name and find_worktree(name):
            raise Refusal("occupied", f"The host already has a worktree {name}.", {"kind": "other_worktree"})
        return {"commits": []}
    git = Git(clone)
    if name:
        check_vacant(git, name)
    return {"commits": clones.find_known(git, params["commits"])}


def vacancy(params: protocol.CheckoutsVacancy) -> protocol.CheckoutsVacancyReply:
    """The first of `paths` that is missing or empty."""
    return {"path": next(filter(receiving.is_vacant, map(clones.expand, params["paths"])), None)}


def clone(params: protocol.CheckoutsClone) -> Stream[protocol.CheckoutsCloneReply]:
    require_writable()
    return serve({}, lambda sock: receiving.make_clone(params["folder"], params["script"], params["mode"], sock))
