"""The records of the worktrees that Mooring made. Reading them runs no git."""

from __future__ import annotations

import os
import re
import time
from contextlib import contextmanager
from typing import TYPE_CHECKING, Iterable, Iterator, NamedTuple

from ..base.durable import read_document, write_document
from ..base.errors import Refusal
from ..base.state import home, state_path
from ..base.tree import Tree

if TYPE_CHECKING:
    from ..base import protocol


# It names a folder and a branch. `core/worktree.ts` has the same rule.
NAME = re.compile(r"(?!HEAD\Z|.*\.\.|.*\.\Z|.*\.lock\Z)[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z")
MAX_DELIVERED = 1000
LOCK_WAIT_S = 60.0


class Worktree(NamedTuple):
    name: str
    path: str
    repository: str  # The folder of git's that all worktrees of the repository share.
    checkout: str  # The root of the checkout that it was made from.
    branch: str
    commit: str  # Where the branch began.
    tree: str  # The files as they began. Not the commit's tree if uncommitted changes came along.
    key: str  # Of the request that made it.
    created_ms: int
    # "making" until its files are there, then "made" until it is set up, then "ready", and at last "removing".
    stage: str
    delivered: list[str]  # Commits and trees that exist outside it too.

    @property
    def start_ref(self) -> str:
        """Keeps `tree` from being collected as garbage."""
        return f"refs/mooring/worktrees/{self.name}"

    def holds(self, directory: str) -> bool:
        """`directory` is a real path."""
        return f"{directory}/".startswith(f"{self.path}/")

    def describe(self) -> protocol.Worktree:
        return {
            "name": self.name,
            "path": self.path,
            "checkout": self.checkout,
            "branch": self.branch,
            "commit": self.commit,
            "createdMs": self.created_ms,
        }


def worktree_path(name: str) -> str:
    """Where the worktree of that name is, or would be."""
    folder = os.path.realpath(os.path.join(home(), ".local", "share", "mooring", "worktrees"))
    return os.path.join(folder, _checked(name))


def find_worktree(name: str) -> Worktree | None:
    path = record_path(name)
    saved = read_document(Tree(), path)
    if saved is None:
        return None
    fields = [saved.get("createdMs" if field == "created_ms" else field) for field in Worktree._fields]
    if saved.get("v") != 1 or [type(field) for field in fields] != [*[str] * 8, int, str, list]:
        raise Refusal("unknown_state", f"{path} is damaged, or from a newer Mooring.", {"kind": "upgrade_or_repair"})
    return Worktree._make(fields)


def require_worktree(name: str) -> Worktree:
    found = find_worktree(name)
    if found is None:
        raise Refusal("not_found", f"Mooring has made no worktree {name} there.", {"kind": "list_worktrees"})
    return found


def list_worktrees(warnings: list[str] | None = None) -> list[Worktree]:
    """By name. A record that cannot be read is left out, and named in `warnings`."""
    found = []
    try:
        for file in sorted(Tree().scan(state_path("worktrees"))):
            name, ending = os.path.splitext(file)
            try:
                found.append(find_worktree(name) if ending == ".json" else None)
            except Refusal as refusal:
                if warnings is not None:
                    warnings.append(refusal.message)
    except OSError as error:
        if warnings is not None:
            warnings.append(f"The records of worktrees cannot be read: {error}")
    return [worktree for worktree in found if worktree]


def worktree_around(directory: str) -> Worktree | None:
    """The worktree that holds a directory of the host, which need not exist any more."""
    real = os.path.realpath(directory)
    return next((worktree for worktree in list_worktrees() if worktree.holds(real)), None)


def note_delivered(name: str, ids: Iterable[str]) -> None:
    """Notes commits and trees that now exist outside the worktree too, so that removing it loses nothing of them."""
    with locked(name):
        worktree, added = require_worktree(name), list(dict.fromkeys(ids))
        earlier = [one for one in worktree.delivered if one not in added]
        save_worktree(worktree._replace(delivered=[*earlier, *added][-MAX_DELIVERED:]))


def save_worktree(worktree: Worktree, sync: bool = True) -> Worktree:
    """The caller holds its lock. Fields that a later release has added are kept."""
    path, fields = record_path(worktree.name), worktree._asdict()
    fields["createdMs"] = fields.pop("created_ms")
    write_document(Tree(), path, {**(read_document(Tree(), path) or {}), "v": 1, **fields}, sync)
    return worktree


def record_path(name: str, ending: str = "json") -> str:
    return state_path("worktrees", f"{_checked(name)}.{ending}")


@contextmanager
def locked(name: str, wait_s: float = LOCK_WAIT_S) -> Iterator[None]:
    """Held while a worktree is made, set up or removed, and while its record changes."""
    with holding(record_path(name, "lock"), f"the worktree {name}", wait_s):
        yield


@contextmanager
def holding(path: str, what: str, wait_s: float = LOCK_WAIT_S) -> Iterator[None]:
    from ..system.locks import try_lock

    deadline = time.monotonic() + wait_s
    while (lock := try_lock(Tree(), path)) is None:
        if time.monotonic() >= deadline:
            raise Refusal("held", f"Another command is working on {what}.", {"kind": "retry_later"})
        time.sleep(0.02)
    try:
        yield
    finally:
        os.close(lock)


def _checked(name: str) -> str:
    if not NAME.match(name):
        raise Refusal("bad_usage", f"{name[:100]!r} cannot name a worktree.", {"kind": "rename_worktree"})
    return name
