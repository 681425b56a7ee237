"""The destination's part in carrying a checkout along with a thread: a new clone, or a worktree of its own clone.

Either is whole before the source commits, so publishing the thread runs no git.
"""

from __future__ import annotations

import os
import socket
from contextlib import contextmanager, suppress
from typing import Iterator

from ..base.documents import Json
from ..base.errors import Refusal
from ..plans.records import ENTRY_ID, TrashEntry, drop_folder, find_entry, require_entry
from ..work.company import require_deserted
from ..work.git import Git
from ..work.making import Made, discard_worktree, make_worktree
from ..work.receiving import POINTERS_ONLY, clone_into
from ..work.unsaved import find_losses
from ..work.worktrees import Worktree, find_worktree, list_worktrees, locked, save_worktree


def plan(folder: str, arrival: str) -> Json:
    """The clone is made beside its place, and gets its name only when the thread is published."""
    return {"folder": folder, "draft": f"{os.path.dirname(folder)}/.mooring-{arrival}"}


def unpack(entry: TrashEntry, script: str, sock: socket.socket) -> None:
    try:
        git = Git(entry.manifest["work"]["draft"])
    except Refusal as refusal:
        if refusal.code != "unsupported":
            raise
        raise Refusal("unsupported", "--with-work needs git on both hosts.", {"kind": "move_without_work"}) from None
    with _while_staged(entry):
        os.makedirs(git.directory)
        clone_into(git, script, "work", sock)


def free_name(name: str) -> None:
    """An earlier release that has dropped a move will have left its worktree."""
    worktree = find_worktree(name)
    if worktree and ENTRY_ID.match(worktree.key):
        entry = find_entry(worktree.key)
        if entry and entry.state == "undone":
            discard(entry)


def add_worktree(entry: TrashEntry, directory: str, name: str, commit: str, tree: str) -> Made:
    """Its record has the entry's id as its key, by which `discard` finds it after a crash at any step."""
    git = Git(directory).at(directory, **POINTERS_ONLY)
    with _while_staged(entry):
        return make_worktree(git, name, entry.id, commit, tree, is_copy=False)


def discard(entry: TrashEntry) -> None:
    """Removes what was made for a move that did not commit. What cannot go now does not keep the move from ending."""
    with suppress(OSError, Refusal):
        if entry.manifest["work"]:
            drop_folder(entry.manifest["work"]["draft"])
        for name in [worktree.name for worktree in list_worktrees() if worktree.key == entry.id]:
            with locked(name):
                worktree = find_worktree(name)
                if worktree and worktree.key == entry.id and worktree.stage != "removing":
                    _discard_if_unused(worktree)


@contextmanager
def _while_staged(entry: TrashEntry) -> Iterator[None]:
    try:
        yield
    finally:
        # Another command may have dropped the move while git was still writing.
        if require_entry(entry.id).state in ("arriving", "undone"):
            discard(entry)


def _discard_if_unused(worktree: Worktree) -> None:
    """Days may pass before an interrupted move is repeated. A worktree in which somebody has worked meanwhile stays."""
    git = Git(worktree.checkout)
    if worktree.stage != "making":
        require_deserted(worktree.name, worktree.path)
        tip = git.resolve(f"refs/heads/{worktree.branch}")
        if find_losses(git, worktree._replace(delivered=[worktree.commit, worktree.tree]), tip):
            return
        # Should this be cut short, the files that are gone must not be taken for somebody's work.
        worktree = save_worktree(worktree._replace(stage="making"))
    discard_worktree(git, worktree)
