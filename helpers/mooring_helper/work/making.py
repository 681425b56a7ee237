"""Making a worktree. Its record comes first, so that whatever a crash leaves is known to be Mooring's."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from typing import ContextManager, NamedTuple

from ..base.errors import Refusal
from ..base.state import now_ms, state_path
from ..system.writable import require_writable
from .git import Git, complaint
from .included import copy_included
from .worktrees import Worktree, find_worktree, holding, locked, record_path, save_worktree, worktree_path


class Made(NamedTuple):
    worktree: Worktree
    directory: str  # The counterpart of the directory that it was made from, or else its root.
    copied: int  # How many ignored files it was given.
    warnings: list[str]


class Origin(NamedTuple):
    repository: str
    checkout: str
    commit: str
    commit_tree: str


def make_worktree(
    git: Git,
    name: str,
    key: str,
    commit: str | None = None,
    tree: str | None = None,
    *,
    ready: bool = True,
    is_copy: bool = True,
) -> Made:
    """Adds a branch and a worktree to the repository of `git.directory`, which must have the objects named.

    The branch begins at `commit`, or else at that checkout's HEAD. What `tree` changes is left uncommitted.
    The same `key` gives the same worktree. So does any key until it is `ready`, so a failed command can be repeated.
    Unless it `is_copy` of work that stays somewhere else, what it begins with counts as not yet pulled.
    """
    require_writable()
    path, origin = worktree_path(name), _find_origin(git, commit or "HEAD")
    warnings: list[str] = []
    copied = 0
    with locked(name):
        worktree = find_worktree(name)
        if worktree and worktree.stage == "making" and (worktree.key == key or not os.path.lexists(path)):
            discard_worktree(git, worktree)
            worktree = None
        start = (origin.commit, tree or origin.commit_tree)
        if worktree is None:
            _require_vacant(git, name, path)
            delivered = [*start, origin.commit_tree] if is_copy else []
            worktree = Worktree(
                name, path, origin.repository, origin.checkout, name, *start, key, now_ms(), "making", delivered
            )
            copied = _add(git, save_worktree(worktree), origin, warnings)
        elif worktree.key != key or worktree.stage == "removing":
            is_same = worktree.repository == origin.repository and os.path.isdir(worktree.path)
            if worktree.stage != "made" or not is_same or (commit and start != (worktree.commit, worktree.tree)):
                raise _name_taken(worktree)
        is_ready = ready or worktree.stage == "ready"
        worktree = save_worktree(worktree._replace(key=key, stage="ready" if is_ready else "made"))
    inside = os.path.normpath(os.path.join(path, os.path.relpath(os.path.realpath(git.directory), origin.checkout)))
    return Made(worktree, inside if worktree.holds(inside) and os.path.isdir(inside) else path, copied, warnings)


def check_vacant(git: Git, name: str) -> None:
    """Refuses a name that `make_worktree` would refuse, for a caller that has much to send first."""
    worktree = find_worktree(name)
    if worktree is None:
        _require_vacant(git, name, worktree_path(name))
    elif worktree.stage != "made":
        raise _name_taken(worktree)


def discard_worktree(git: Git, worktree: Worktree, tip: str | None = None) -> None:
    """Removes its files and its record unchecked, and its branch if that is at `tip`, by default where it began.

    The caller holds its lock. Each step is safe to repeat, and the record goes last.
    """
    if worktree.stage != "removing":
        remove_folder(worktree.path)
    if os.path.isdir(worktree.repository):
        shared = git.at(worktree.repository)
        with _administration():
            # Not `prune`, which would also forget the user's own worktrees on a disk that is unplugged.
            if not os.path.lexists(worktree.path):
                shared.attempt("worktree", "remove", "--force", "--force", worktree.path)
            if shared.resolve(f"refs/heads/{worktree.branch}") == (tip or worktree.commit):
                # This fails, rightly, if the user has checked the branch out elsewhere.
                shared.attempt("branch", "-D", worktree.branch)
        shared.attempt("update-ref", "-d", worktree.start_ref)
    for ending in ("copied", "json"):
        with suppress(FileNotFoundError):
            os.unlink(record_path(worktree.name, ending))


def _find_origin(git: Git, start: str) -> Origin:
    asked = ("--git-common-dir", "--is-inside-work-tree", f"{start}^{{commit}}", f"{start}^{{tree}}", "--show-cdup")
    done = git.attempt("rev-parse", *asked)
    if not done.stdout:
        message = f"A worktree needs a git repository, and git finds none at {git.directory}: {complaint(done)}"
        raise Refusal("bad_usage", message, {"kind": "name_checkout"})
    if done.returncode:
        lacked = "no commit yet" if start == "HEAD" else f"no commit {start}"
        raise Refusal("bad_usage", f"{git.directory} has {lacked} for a worktree to begin at.")
    common, has_files, commit, tree, up = os.fsdecode(done.stdout).split("\n")[:5]
    repository = os.path.realpath(os.path.join(git.directory, common))
    checkout = os.path.realpath(os.path.join(git.directory, up)) if has_files == "true" else repository
    return Origin(repository, checkout, commit, tree)


def _require_vacant(git: Git, name: str, path: str) -> None:
    if os.path.lexists(path):
        raise Refusal("occupied", f"{path} is in the way, and Mooring did not make it.", {"kind": "other_worktree"})
    branch = git.run("for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", f"refs/heads/{name}")
    if branch:
        raise Refusal("occupied", f"{git.directory} already has a branch {branch}.", {"kind": "other_worktree"})


def _name_taken(worktree: Worktree) -> Refusal:
    if worktree.stage in ("making", "removing"):
        message = f"A command that was {worktree.stage} the worktree {worktree.name} did not finish."
        return Refusal("occupied", message, {"kind": "remove_worktree", "name": worktree.name})
    message = f"The host already has a worktree {worktree.name}, of {worktree.checkout}."
    return Refusal("occupied", message, {"kind": "use_worktree", "path": worktree.path})


def _add(git: Git, worktree: Worktree, origin: Origin, warnings: list[str]) -> int:
    """The files are checked out in a step of their own, so that a large checkout holds no other command up."""
    inside = git.at(worktree.path)
    try:
        with _administration():
            git.run("worktree", "add", "-q", "--no-checkout", "-b", worktree.branch, worktree.path, worktree.commit)
        inside.run("update-ref", worktree.start_ref, worktree.tree)
        inside.run("read-tree", "--reset", "-u", "--no-recurse-submodules", worktree.tree)
        if worktree.tree != origin.commit_tree:
            _leave_uncommitted(inside, worktree)
        return copy_included(git, worktree, warnings)
    except BaseException:
        discard_worktree(git, worktree)
        raise


def _leave_uncommitted(git: Git, worktree: Worktree) -> None:
    """The files are those of its tree. A sparse checkout has passed over the changes outside its cone."""

    def changed(kinds: str) -> bytes:
        listing = ("-r", "-z", "--name-only", f"--diff-filter={kinds}")
        return os.fsencode(git.run("diff-tree", *listing, worktree.commit, worktree.tree))

    is_sparse = git.ask("config", "--bool", "core.sparseCheckout") == "true"
    if is_sparse:
        written = changed("d")
        git.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=written)
        git.run("checkout-index", "--force", "-z", "--stdin", stdin=written)
    git.run("reset", "-q")
    if is_sparse:
        git.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=changed("a"))


def _administration() -> ContextManager[None]:
    """Git fails when it meets the half-written entry of a worktree that another git is adding."""
    return holding(state_path("worktrees", "lock"), "the host's worktrees")


def remove_folder(path: str) -> None:
    if not os.path.lexists(path):
        return
    # Some tools, such as Go's, leave folders read-only.
    for parent, folders, _ in os.walk(path):
        for folder in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(folder) and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                os.chmod(folder, 0o700)
    shutil.rmtree(path)
