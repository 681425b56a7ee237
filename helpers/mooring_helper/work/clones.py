"""Finding the host's own clones of a repository, and what they already have of it."""

from __future__ import annotations

import os
import time
from collections import deque
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Iterator, Sequence

from ..base.state import home, state_path
from ..base.tree import Tree
from .checkouts import Checkouts
from .git import Git, git_environment
from .worktrees import list_worktrees

if TYPE_CHECKING:
    from ..base import protocol


MAX_CLONES = 200
MAX_DEPTH = 4
SEARCH_S = 2.0
MAX_TIPS = 50
# A Mac asks its user before it lets a program look into these.
PRIVATE = ("Library", "Desktop", "Documents", "Downloads", "Movies", "Music", "Pictures")
NOT_SEARCHED = frozenset(("node_modules", "vendor", "venv", *PRIVATE))
# A partial clone would ask its remote for an object that it lacks.
OFFLINE = ("-c", "protocol.allow=never")


def find_clones(likely: Sequence[str], search: bool, root: str | None) -> list[protocol.Clone]:
    """The checkouts around `likely` in that order, and with `search` the others in the home. `root` is a commit."""
    checkouts, env = Checkouts(Tree()), git_environment()
    others = chain((one.checkout for one in list_worktrees()), _search_home()) if search else ()
    found: dict[str, protocol.Clone] = {}
    for directory in chain(likely, others):
        checkout = checkouts.around(expand(directory))
        if checkout is None or _is_in_state(checkout.root):
            continue
        path = main_checkout(checkout.root)
        if path not in found:
            has_root = root is not None and bool(_present(Git(path, env), [root]))
            found[path] = {"path": path, "remote": checkout.remote and checkout.remote[:4096], "hasRoot": has_root}
        if len(found) == MAX_CLONES:
            break
    return list(found.values())


def find_known(git: Git, commits: Sequence[str]) -> list[str]:
    """Those of `commits`, newest first, that the repository has, without the ones that another of them leads to."""
    present = _present(git, commits)
    parents = {parent for _, *its in present for parent in its}
    return [commit for commit, *_ in present if commit not in parents][:MAX_TIPS]


def main_checkout(root: str) -> str:
    """A linked worktree stands for the checkout that it was added to, which has the files that git ignores."""
    with suppress(OSError, ValueError):
        link = os.fsdecode(Tree().read(f"{root}/.git", 8192)).partition("gitdir:")[2].strip()
        main, found, _ = os.path.realpath(os.path.join(root, link)).rpartition("/.git/worktrees/")
        if found and os.path.isdir(main) and not _is_in_state(main):
            return main
    return root


def expand(path: str) -> str:
    """A path as it was typed, which may start with `~` or be relative to the home."""
    return os.path.realpath(os.path.join(home(), os.path.expanduser(path)))


def _present(git: Git, commits: Sequence[str]) -> list[list[str]]:
    """Each commit that the repository has, followed by its parents."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--no-walk=unsorted", "--ignore-missing", "--missing=allow-any", "--parents", "--stdin")
    return [line.split() for line in (git.ask(*OFFLINE, "rev-list", *options, stdin=asked) or "").splitlines()]


def _is_in_state(path: str) -> bool:
    return f"{path}/".startswith(os.path.realpath(state_path()) + "/")


def _search_home() -> Iterator[str]:
    """Checkouts near the top come first. It enters no link, no hidden folder and no checkout."""
    deadline = time.monotonic() + SEARCH_S
    waiting, found = deque([(home(), 0)]), []
    while waiting and time.monotonic() < deadline:
        folder, depth = waiting.popleft()
        if depth and os.path.lexists(f"{folder}/.git"):
            found.append(folder)
        elif depth < MAX_DEPTH:
            waiting.extend((f"{folder}/{name}", depth + 1) for name in _subfolders(folder))
    yield from found


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        names = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
        return sorted(name for name in names if not name.startswith(".") and name not in NOT_SEARCHED)
    return []
