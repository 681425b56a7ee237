"""Making, setting up, listing and removing worktrees."""

from __future__ import annotations

import os
import socket
import threading
from typing import TYPE_CHECKING

from ..base.documents import encode
from ..base.errors import Refusal
from ..base.state import home
from ..base.tree import Tree
from ..places.place import Place
from ..system import machine
from ..wire.streams import Stream, serve
from ..work.checkouts import Checkouts
from ..work.worktrees import Worktree, list_worktrees, locked, require_worktree, save_worktree

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["company", "inventory", "make", "mark", "remove", "set_up"]


def make(params: protocol.WorktreesMake) -> protocol.WorktreesMakeReply:
    from ..work.git import Git
    from ..work.making import make_worktree

    git, start = Git(Place().resolve_directory(params["directory"])), (params["commit"], params["tree"])
    if params["skipLfs"]:
        from ..work.receiving import POINTERS_ONLY

        git = git.at(git.directory, **POINTERS_ONLY)
    threading.Thread(target=_load_launch, daemon=True).start()
    made = make_worktree(git, params["name"], params["key"], *start, ready=params["ready"], is_copy=params["isCopy"])
    return {
        "worktree": made.worktree.describe(),
        "directory": made.directory,
        "copied": made.copied,
        "hasSubmodules": os.path.isfile(f"{made.worktree.path}/.gitmodules"),
        "warnings": made.warnings[:20],
    }


def set_up(params: protocol.WorktreesSetUp) -> Stream[protocol.WorktreesSetUpReply]:
    from ..work.setting_up import run_setup

    def run(sock: socket.socket) -> None:
        claim = params["worktree"]
        if claim is None:
            status = run_setup(params["command"], params["directory"], sock)
        else:
            with locked(claim["name"]):
                worktree = _require_own(claim)
                status = run_setup(params["command"], params["directory"], sock)
                save_worktree(worktree._replace(stage="made" if status else "ready"))
        sock.sendall(encode({"status": status}) + b"\n")

    return serve({}, run)


def mark(params: protocol.WorktreesMark) -> protocol.WorktreesMarkReply:
    with locked(params["name"]):
        save_worktree(_require_own(params)._replace(stage="ready" if params["ready"] else "made"))


def company(params: protocol.WorktreesCompany) -> protocol.WorktreesCompanyReply:
    from ..work.company import find_agents

    checkouts = Checkouts(Tree())

    def root(directory: str) -> str:
        found = checkouts.around(directory)
        return found.root if found else directory

    here = root(params["directory"])
    agents = {one.key: one for one in find_agents() if one.is_certain and here in map(root, one.directories)}
    return {
        "harnesses": [agent.harness for agent in agents.values()],
        "isCheckout": checkouts.around(params["directory"]) is not None,
    }


def inventory(params: protocol.WorktreesInventory) -> protocol.WorktreesInventoryReply:
    from ..work.company import find_agents

    warnings: list[str] = []
    worktrees, checkouts = list_worktrees(warnings), Checkouts(Tree())
    agents = find_agents() if worktrees else []

    def describe(worktree: Worktree) -> protocol.ListedWorktree:
        found = checkouts.around(worktree.path)
        is_there = found is not None and found.root == worktree.path
        return {
            **worktree.describe(),
            "branch": (found.branch if found and is_there else None) or worktree.branch,
            "agents": len({agent.key for agent in agents if agent.is_in(worktree.path)}),
            "missing": not is_there,
        }

    return {"account": machine.account_id(home()), "worktrees": list(map(describe, worktrees)), "warnings": warnings}


def remove(params: protocol.WorktreesRemove) -> protocol.WorktreesRemoveReply:
    from ..work.removing import remove_worktree

    return remove_worktree(params["name"], params["key"], params["force"])


def _load_launch() -> None:
    """A launch follows the making of a worktree. Its code loads while git works."""
    from ..stores import HARNESSES, store_class
    from . import runs, threads  # noqa: F401

    for harness in HARNESSES:
        store_class(harness)


def _require_own(claim: protocol.WorktreeClaim) -> Worktree:
    worktree = require_worktree(claim["name"])
    if worktree.key != claim["key"] or worktree.stage == "removing":
        raise Refusal(
            "occupied", f"Another command has taken the worktree {worktree.name}.", {"kind": "other_worktree"}
        )
    return worktree
