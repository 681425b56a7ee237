"""Removing a worktree that Mooring made, unless somebody uses it or work would go with it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, cast

from ..base.durable import read_document, write_document
from ..base.errors import Refusal
from ..base.tree import Tree
from ..system.writable import require_writable
from .company import require_deserted
from .git import Git
from .making import discard_worktree, remove_folder
from .unsaved import Loss, find_losses, keep
from .worktrees import Worktree, find_worktree, locked, record_path, require_worktree, save_worktree

if TYPE_CHECKING:
    from ..base import protocol


MAX_NAMED = 5
LOCK_WAIT_S = 2.0


def remove_worktree(name: str, key: str, force: bool) -> protocol.RemovedWorktree:
    """With `force`, what would be lost is kept under refs. A removal that was cut short is finished by the next."""
    require_writable()
    note = record_path(name, "removed")
    earlier = read_document(Tree(), note) or {}
    if earlier.get("key") == key and find_worktree(name) is None:
        return cast("protocol.RemovedWorktree", earlier["outcome"])
    require_worktree(name)
    with locked(name, LOCK_WAIT_S):
        worktree, git = require_worktree(name), Git("/")
        aside = os.path.join(os.path.dirname(worktree.path), f".{name}.removing")
        if worktree.stage != "removing":
            worktree, tip, kept = _set_aside(git, worktree, aside, force)
            outcome = {"worktree": worktree.describe(), "tip": tip, "kept": kept}
            write_document(Tree(), note, {"v": 1, "key": key, "outcome": outcome})
            worktree = save_worktree(worktree._replace(stage="removing"))
        removed = cast("protocol.RemovedWorktree", (read_document(Tree(), note) or {})["outcome"])
        remove_folder(aside)
        discard_worktree(git, worktree, removed["tip"])
    return removed


def _set_aside(git: Git, worktree: Worktree, aside: str, force: bool) -> tuple[Worktree, str | None, list[str]]:
    """Passes every guard, and then renames the folder. Gives the tip of its branch, and the refs of what was kept."""
    if os.path.lexists(aside) and not os.path.lexists(worktree.path):
        os.rename(aside, worktree.path)
    require_deserted(worktree.name, worktree.path)
    worktree = _require_ours(git, worktree)
    if not os.path.isdir(worktree.repository):
        return worktree, None, []
    tip = git.at(worktree.repository).resolve(f"refs/heads/{worktree.branch}")
    losses = find_losses(git, worktree, tip)
    if losses and not force:
        raise _refusal(worktree, losses)
    kept = [keep(loss, worktree) for loss in losses]
    if os.path.lexists(worktree.path):
        # From here on no agent can start there. One may have while git was looking.
        os.rename(worktree.path, aside)
        try:
            require_deserted(worktree.name, worktree.path, aside)
        except BaseException:
            os.rename(aside, worktree.path)
            raise
    return worktree, tip, kept


def _require_ours(git: Git, worktree: Worktree) -> Worktree:
    """Gives it with its repository as that is now, which may have been moved."""
    path = worktree.path
    if not os.path.lexists(path):
        return worktree
    is_linked = not os.path.islink(path) and os.path.isfile(f"{path}/.git")
    found = git.at(path).ask("rev-parse", "--git-dir", "--git-common-dir") if is_linked else None
    folders = [os.path.realpath(os.path.join(path, line)) for line in (found or "").split("\n")]
    if not found or (folders[1] != worktree.repository and not git.at(path).resolve(worktree.start_ref)):
        message = f"{path} is no longer a worktree of {worktree.checkout}, so Mooring cannot tell what it holds."
        raise Refusal("refused", message, {"kind": "move_folder", "path": path})
    if worktree.stage != "making" and os.path.exists(f"{folders[0]}/locked"):
        raise Refusal("refused", f"The worktree {worktree.name} is locked.", {"kind": "unlock_worktree", "path": path})
    return worktree._replace(repository=folders[1])


def _refusal(worktree: Worktree, losses: list[Loss]) -> Refusal:
    phrases = [phrase for loss in losses for phrase in loss.phrases]
    more = [f"{len(phrases) - MAX_NAMED} more"] if len(phrases) > MAX_NAMED else []
    named = ", ".join([*phrases[:MAX_NAMED], *more])
    message = f"The worktree {worktree.name} has work that is neither pulled nor merged: {named}."
    return Refusal("would_lose_work", message)
