"""What would be lost with a worktree, and keeping it under git refs."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress
from typing import Iterator, NamedTuple

from ..base.errors import Refusal
from .git import Git, complaint
from .included import changed_copies
from .worktrees import Worktree

MAX_CANDIDATES = 100
MAX_PATHS = 200
PLAIN_INDEX = ("core.splitIndex=false", "core.sparseCheckout=false", "core.fsmonitor=", "core.safecrlf=false")
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Mooring"), ("EMAIL", "mooring@localhost"))
}


class Loss(NamedTuple):
    phrases: list[str]
    git: Git  # In the repository that has `commit`.
    commit: str  # Holds the files as they are, and reaches every commit that the phrases mean.


def find_losses(git: Git, worktree: Worktree, tip: str | None) -> list[Loss]:
    """The worktree's own first, if any, then those of repositories inside it. `tip` is that of its branch.

    Only unreferenced objects are written.
    """
    if not os.path.isdir(worktree.path):
        shared = git.at(worktree.repository)
        is_lost = tip and not _is_safe(shared, tip, worktree.delivered, [worktree.branch])
        return [Loss([f"commits on the branch {worktree.branch}"], shared, tip)] if tip and is_lost else []
    inside = git.at(worktree.path)
    losses = [_own_loss(inside, worktree, tip)]
    nested = list(_nested_repositories(worktree.path))
    known = [*worktree.delivered, *_first_submodules(inside, worktree)] if nested else []
    losses += [_nested_loss(git.at(path), worktree, known) for path in nested]
    return [loss for loss in losses if loss]


def keep(loss: Loss, worktree: Worktree) -> str:
    """Gives the ref of the worktree's repository under which it is now kept."""
    ref = f"refs/mooring/removed/{worktree.name}/{loss.commit[:12]}"
    if loss.git.directory in (worktree.path, worktree.repository):
        loss.git.run("update-ref", ref, loss.commit)
        return ref
    options = ("-q", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no")
    done = loss.git.attempt("push", *options, worktree.repository, f"{loss.commit}:{ref}")
    if done.returncode:
        message = f"The repository {loss.git.directory} cannot be kept under a ref: {complaint(done)}"
        raise Refusal("would_lose_work", message, {"kind": "move_folder", "path": loss.git.directory})
    return ref


def _own_loss(git: Git, worktree: Worktree, tip: str | None) -> Loss | None:
    head, tree = git.resolve("HEAD^{commit}"), _snapshot(git)
    current = git.ask("symbolic-ref", "-q", "HEAD") or ""
    own = [worktree.branch, current[len("refs/heads/") :] or worktree.branch]

    def is_safe(commit: str) -> bool:
        return _is_safe(git, commit, worktree.delivered, own)

    parents = [head] if head else []
    is_dirty = tree != git.resolve("HEAD^{tree}")
    phrases = []
    if not (is_dirty and _is_merged(git, _commit(git, tree, parents, worktree), own)):
        phrases += ["commits"] if head and not is_safe(head) else []
        phrases += ["uncommitted changes"] if is_dirty and tree not in worktree.delivered else []
    if tip and tip != head and not is_safe(tip):
        phrases.append(f"commits on the branch {worktree.branch}")
        parents.append(tip)
    copies = changed_copies(worktree)
    if copies:
        phrases += [f"changes to the copied file {path}" for path in copies]
        tree = _snapshot(git, copies)
    return Loss(phrases, git, _commit(git, tree, parents, worktree)) if phrases else None


def _nested_loss(git: Git, worktree: Worktree, known: list[str]) -> Loss | None:
    """A submodule's history goes with the worktree, as a clone's does. A linked worktree's branches stay."""
    folders = git.ask("rev-parse", "--git-dir", "--git-common-dir", "--show-cdup")
    if folders is None or folders.split("\n")[2:] != [""]:
        return None  # Its .git is only named so.
    own_folder, common = folders.split("\n")[:2]
    head, tree = git.resolve("HEAD^{commit}"), _snapshot(git)
    tips, elsewhere = [head] if head else [], ["--remotes", "--tags"]
    if own_folder == common:
        tips += git.run("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        tips += (git.ask("log", "--walk-reflogs", "--format=%H", "refs/stash", "--") or "").split()
    else:
        elsewhere.append("--branches")
    lost = [tip for tip in dict.fromkeys(tips) if _has_own_commits(git, tip, known, elsewhere)]
    if not lost and tree in (*known, git.resolve("HEAD^{tree}") or git.run("mktree")):
        return None
    phrase = f"work in the repository {os.path.relpath(git.directory, worktree.path)}"
    return Loss([phrase], git, _commit(git, tree, list(dict.fromkeys([*tips[:1], *lost])), worktree))


def _nested_repositories(root: str) -> Iterator[str]:
    """Those in ignored folders too."""
    for folder, folders, files in os.walk(root):
        if folder != root and (".git" in folders or ".git" in files):
            yield folder
        with suppress(ValueError):
            folders.remove(".git")


def _first_submodules(git: Git, worktree: Worktree) -> list[str]:
    """The commits that its submodules were at when the work began."""
    entries = (entry.split(None, 3) for entry in (git.ask("ls-tree", "-r", "-z", worktree.tree) or "").split("\0"))
    return [entry[2] for entry in entries if entry[1:2] == ["commit"]]


def _is_safe(git: Git, commit: str, delivered: list[str], own: list[str]) -> bool:
    """Whether it was pulled, or a branch other than `own` has it or its changes."""
    return not _has_own_commits(git, commit, delivered, _other_branches(own)) or _is_merged(git, commit, own)


def _has_own_commits(git: Git, commit: str, known: list[str], elsewhere: list[str]) -> bool:
    stdin = "".join(f"^{one}\n" for one in known).encode()
    return bool(git.run("rev-list", "-1", "--ignore-missing", commit, "--stdin", "--not", *elsewhere, stdin=stdin))


def _other_branches(own: list[str]) -> list[str]:
    return [*(f"--exclude={branch}" for branch in own), "--branches", "--remotes"]


def _is_merged(git: Git, work: str, own: list[str]) -> bool:
    """Whether another branch has a commit to which merging `work` would add nothing, as after a squash or a rebase."""
    others = _other_branches(own)
    listing = ("--name-only", "--no-renames", "-z")
    log = git.run("log", "--format=", "--no-show-signature", "-c", *listing, work, "--not", *others, "--")
    paths = [f":(literal){path}" for path in dict.fromkeys(log.split("\0")) if path][:MAX_PATHS]
    candidates = git.run("rev-list", "--reverse", "--full-history", *others, f"^{work}", "--", *paths).split()
    for candidate in candidates[:MAX_CANDIDATES]:
        changed = git.ask("diff", "--no-ext-diff", *listing, f"{candidate}...{work}", "--")
        if changed is None:
            continue  # They share no history.
        differing = git.run("diff-tree", "-r", *listing, candidate, work)
        if not set(changed.split("\0")) & set(differing.split("\0")) - {""}:
            return True
        # Needed where the other branch had changed the same files. Git before 2.38 cannot tell.
        merged = git.ask("merge-tree", "--write-tree", candidate, work)
        if merged and merged == git.resolve(f"{candidate}^{{tree}}"):
            return True
    return False


def _snapshot(git: Git, ignored: list[str] | None = None) -> str:
    """The tree of the files as they are, with these ignored ones. The checkout's index is left as it is."""
    index = os.path.join(git.directory, git.run("rev-parse", "--git-path", "index"))
    with tempfile.TemporaryDirectory() as scratch:
        with suppress(FileNotFoundError):
            # The copy keeps its time, by which git tells that a file changed in the second that the index was written.
            shutil.copy2(index, f"{scratch}/index")
        copy = git.at(git.directory, GIT_INDEX_FILE=f"{scratch}/index")
        plain = [word for setting in PLAIN_INDEX for word in ("-c", setting)]

        def run(*args: str, paths: list[str] | None = None) -> str:
            return copy.run(*plain, *args, stdin=b"".join(os.fsencode(path) + b"\0" for path in paths or []))

        # These two marks hide a file's changes from git.
        marked = [entry[2:] for entry in run("ls-files", "-v", "-z").split("\0") if entry and entry[0] in "Ssh"]
        present = [path for path in marked if os.path.lexists(os.path.join(git.directory, path))]
        for flag in ("--no-skip-worktree", "--no-assume-unchanged") if present else ():
            run("update-index", flag, "-z", "--stdin", paths=present)
        # So does the folder of a submodule that is not checked out, for all that was put into it.
        entries = run("ls-files", "--stage", "-z").split("\0")
        links = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]
        filled = [path for path in links if _has_loose_files(os.path.join(git.directory, path))]
        if filled:
            run("update-index", "--force-remove", "-z", "--stdin", paths=filled)
        run("add", "--update")
        # Git lists a repository inside this one with a final slash.
        untracked = run("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        files = [path for path in [*untracked, *(ignored or [])] if path and not path.endswith("/")]
        run("update-index", "--add", "--replace", "-z", "--stdin", paths=files)
        return run("write-tree")


def _has_loose_files(folder: str) -> bool:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return bool(names) and ".git" not in names


def _commit(git: Git, tree: str, parents: list[str], worktree: Worktree) -> str:
    message = f"What was left in the worktree {worktree.name}: {git.directory}"
    links = [word for parent in parents for word in ("-p", parent)]
    return git.at(git.directory, **IDENTITY).run("commit-tree", "--no-gpg-sign", "-m", message, *links, tree)
