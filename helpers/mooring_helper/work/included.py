"""The ignored files that `.worktreeinclude` names, which a new worktree gets copies of."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress

from ..base.durable import write_document
from ..base.tree import Tree
from .git import Git
from .worktrees import Worktree, record_path

LIST = ".worktreeinclude"


def copy_included(git: Git, worktree: Worktree, warnings: list[str]) -> int:
    """Copies from the checkout that the worktree was made from, and says how many. Nothing is overwritten."""
    source, listed = git.at(worktree.checkout), os.path.join(worktree.checkout, LIST)
    if not os.path.isfile(listed):
        return 0
    named = source.run("ls-files", "-z", "--others", "--ignored", f"--exclude-from={listed}").split("\0")
    # Git lists a repository inside this one with a final slash.
    wanted = [path for path in _ignored(source, named) if not path.endswith("/") and _is_vacant(worktree, path)]
    ignored = _ignored(git.at(worktree.path), wanted)
    for path in sorted(set(wanted) - set(ignored))[:10]:
        warnings.append(f"{path} was not copied: the worktree's .gitignore lacks it, so it could get committed.")
    digests = {}
    for path in ignored:
        target = os.path.join(worktree.path, path)
        try:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.copy2(os.path.join(worktree.checkout, path), target, follow_symlinks=False)
            digests[path] = _digest(target)
        except (PermissionError, FileNotFoundError) as error:
            warnings.append(f"{path} was not copied: {error.strerror}.")
    if digests:
        write_document(Tree(), record_path(worktree.name, "copied"), {"v": 1, "digests": digests})
    return len(digests)


def changed_copies(worktree: Worktree) -> list[str]:
    """The copied files that hold what neither they did at first, nor the checkout's own do now."""
    digests: dict[str, str] = {}
    with suppress(FileNotFoundError), open(record_path(worktree.name, "copied"), "rb") as file:
        digests = json.load(file)["digests"]
    changed = []
    for path, first in digests.items():
        now = _digest(os.path.join(worktree.path, path))
        if now not in (None, first) and now != _digest(os.path.join(worktree.checkout, path)):
            changed.append(path)
    return changed


def _ignored(git: Git, paths: list[str]) -> list[str]:
    # The ./ keeps a name that begins with a colon from being read as a pathspec's magic.
    asked = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths if path)
    found = git.ask("check-ignore", "-z", "--stdin", "--no-index", stdin=asked) if asked else None
    return [path[2:] for path in (found or "").split("\0") if path]


def _is_vacant(worktree: Worktree, path: str) -> bool:
    """A committed link on the way would lead the copy out of the worktree."""
    target = os.path.join(worktree.path, path)
    return not os.path.lexists(target) and os.path.realpath(target) == target


def _digest(path: str) -> str | None:
    import hashlib

    if os.path.islink(path):
        return f"link {os.readlink(path)}"
    if not os.path.isfile(path):
        return None
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()
