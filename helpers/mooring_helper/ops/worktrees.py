"""Making, setting up, listing and removing worktrees."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING

from ..base.documents import encode
from ..base.errors import Refusal
from ..wire.streams import Stream, serve
from ..work.git import Git
from ..work.making import make_worktree
from ..work.worktrees import Worktree, locked, require_worktree, save_worktree

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["make", "release", "set_up"]


def make(params: protocol.WorktreesMake) -> protocol.WorktreesMakeReply:
    git = Git(params["directory"])
    made = make_worktree(git, params["name"], params["key"], params["commit"], params["tree"], params["ready"])
    return {
        "worktree": made.worktree.describe(),
        "directory": made.directory,
        "copied": made.copied,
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


def release(params: protocol.WorktreesRelease) -> protocol.WorktreesReleaseReply:
    with locked(params["name"]):
        save_worktree(_require_own(params)._replace(stage="made"))


def _require_own(claim: protocol.WorktreeClaim) -> Worktree:
    worktree = require_worktree(claim["name"])
    if worktree.key != claim["key"]:
        raise Refusal(
            "occupied", f"Another command has taken the worktree {worktree.name}.", {"kind": "other_worktree"}
        )
    return worktree
