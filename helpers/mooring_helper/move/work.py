"""The destination's part in carrying a checkout along with a thread: a new clone, or a worktree of its own clone.

Either is whole before the source commits, so publishing the thread runs no git.
"""

from __future__ import annotations

import os
import socket
import tempfile
from contextlib import contextmanager, suppress
from typing import Iterator

from ..base.documents import Json
from ..base.errors import Refusal
from ..plans.records import ENTRY_ID, TrashEntry, drop_folder, find_entry, require_entry
from ..work.git import Git
from ..work.making import Made, discard_worktree, make_worktree
from ..work.receiving import clone_into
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
    with _while_staged(entry):
        return make_worktree(Git(directory).at(directory, GIT_LFS_SKIP_SMUDGE="1"), name, entry.id, commit, tree)


def discard(entry: TrashEntry) -> None:
    """Removes what was made for a move that did not commit. What cannot go now does not keep the move from ending."""
    with suppress(OSError, Refusal):
        if entry.manifest["work"]:
            drop_folder(entry.manifest["work"]["draft"])
        for name in [worktree.name for worktree in list_worktrees() if worktree.key == entry.id]:
            with locked(name):
                worktree = find_worktree(name)
                if worktree and worktree.key == entry.id:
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
        if os.path.isdir(worktree.path) and _has_changed(git.at(worktree.path), worktree):
            return
        # Should this be cut short, the files that are gone must not be taken for somebody's work.
        worktree = save_worktree(worktree._replace(stage="making"))
    discard_worktree(git, worktree)


def _has_changed(git: Git, worktree: Worktree) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        as_it_began = git.at(git.directory, GIT_INDEX_FILE=f"{scratch}/index")
        as_it_began.run("read-tree", worktree.tree)
        changes = as_it_began.run("ls-files", "--modified", "--others", "--exclude-standard")
    return bool(changes) or git.resolve("HEAD") != worktree.commit
