"""What git's own files say about a checkout. git is never run, since a sandbox's configuration could run anything."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..base.tree import Tree

MAX_FILE = 1 << 20
MAX_PACKED_REFS = 32 << 20
COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


class Checkout(NamedTuple):
    root: str
    remote: str | None  # The URL of `origin`, or else of the first remote, without its user and password.
    branch: str | None
    head: str | None


class Checkouts:
    """Finds the checkouts of one place, and reads each once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.known: dict[str, Checkout | None] = {}

    def around(self, directory: str) -> Checkout | None:
        """The innermost checkout that holds an absolute directory, which need not exist any more."""
        climbed = []
        while directory not in self.known:
            self.known[directory] = self._at(directory)
            if self.known[directory] is None:
                climbed.append(directory)
                directory = os.path.dirname(directory)
        found = self.known[directory]
        self.known.update(dict.fromkeys(climbed, found))
        return found

    def _at(self, root: str) -> Checkout | None:
        folder = os.path.join(root, ".git")
        # In a linked worktree or a submodule, .git is a file that names the real folder.
        link = self._read(folder)
        if link.startswith("gitdir:"):
            folder = os.path.normpath(os.path.join(root, link[len("gitdir:") :].strip()))
        head = self._read(f"{folder}/HEAD")
        if not head:
            return None
        common = os.path.normpath(os.path.join(folder, self._read(f"{folder}/commondir")))
        remote = _find_remote(self._read(f"{common}/config"))
        if not head.startswith("ref: refs/heads/"):
            return Checkout(root, remote, None, head if COMMIT.fullmatch(head) else None)
        branch = head[len("ref: refs/heads/") :]
        # Git keeps this impossible name in HEAD when the refs are in a reftable.
        if branch == ".invalid" or ".." in branch:
            return Checkout(root, remote, None, None)
        return Checkout(root, remote, branch, self._resolve(common, f"refs/heads/{branch}"))

    def _resolve(self, common: str, ref: str) -> str | None:
        commit = self._read(f"{common}/{ref}")
        if not commit:
            before, found, _ = f"{self._read(f'{common}/packed-refs', MAX_PACKED_REFS)}\n".partition(f" {ref}\n")
            commit = before.rpartition("\n")[2] if found else ""
        return commit if COMMIT.fullmatch(commit) else None

    def _read(self, path: str, limit: int = MAX_FILE) -> str:
        try:
            return self.tree.read(path, limit).decode(errors="replace").strip()
        except (OSError, ValueError):
            return ""


def _find_remote(config: str) -> str | None:
    remotes: dict[str, str] = {}
    remote = None
    for line in config.splitlines():
        line = line.strip()
        if line.startswith("["):
            section = re.match(r'\[remote\s+"([^"]*)"\]', line, re.IGNORECASE)
            remote = section.group(1) if section else None
        url = re.match(r'url\s*=\s*(?:"([^"]*)"|([^#;]*))', line, re.IGNORECASE)
        if url and remote is not None:
            remotes.setdefault(remote, (url.group(1) or url.group(2) or "").strip())
    found = remotes.get("origin") or next(iter(remotes.values()), None)
    return re.sub(r"^([\w+.-]+://)[^/]*@", r"\1", found) if found else None
