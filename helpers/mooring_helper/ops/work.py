"""Reaching the code that an agent works on."""

from __future__ import annotations

import os
import time
from functools import lru_cache
from typing import TYPE_CHECKING

from ..base.errors import Refusal
from ..base.state import home
from ..base.tree import Tree
from ..places.login import login_shell, read_environment
from ..wire.streams import Stream, serve
from ..work import commands, worktrees
from ..work.checkouts import Checkouts
from ..work.git import Git, git_environment

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["execute", "locate", "note_delivered", "resize"]

ENVIRONMENT_LASTS_S = 60


def locate(params: protocol.WorkLocate) -> protocol.WorkLocateReply:
    directory = Git(os.path.realpath(params["directory"]), {}).directory
    found, checkout = worktrees.worktree_around(directory), Checkouts(Tree()).around(directory)
    reply: protocol.WorkLocateReply = {"directory": directory, "exists": os.path.isdir(directory), "worktree": None}
    if found and checkout and checkout.root == found.path:
        reply["worktree"] = {
            "name": found.name,
            "key": found.key,
            "path": found.path,
            "branch": found.branch,
            "commit": found.commit,
            "tree": found.tree,
            "delivered": found.delivered,
        }
    return reply


def note_delivered(params: protocol.WorkNoteDelivered) -> protocol.WorkNoteDeliveredReply:
    worktrees.note_delivered(params["name"], params["ids"])


def execute(params: protocol.WorkExecute) -> Stream[protocol.WorkExecuteReply]:
    directory = os.path.join(home(), os.path.expanduser(params["directory"]))
    if not os.path.isdir(directory):
        raise Refusal("missing_directory", f"The host has no directory {directory}.")
    if params["purpose"] == "git":
        argv, env = params["argv"], Git(directory, _git_environment(int(time.time() / ENVIRONMENT_LASTS_S))).env
    elif params["argv"]:
        # The shell reports a program that cannot be run as shells do, in words and by its status.
        argv, env = ["/bin/sh", "-c", 'exec "$@"', "mooring", *params["argv"]], read_environment()
    else:
        argv, env = [login_shell(), "-l"], dict(os.environ)
    env = {**env, **params["env"], "PWD": directory}
    return serve({}, commands.Command(params["id"], argv, directory, env, params["terminal"]).attend)


def resize(params: protocol.WorkResize) -> protocol.WorkResizeReply:
    commands.resize(params["id"], params["size"])


@lru_cache(maxsize=1)
def _git_environment(period: int) -> dict[str, str]:
    """One pull runs git several times, and a login shell can take a second to start."""
    return git_environment()
