"""Listing a folder of a store."""

from __future__ import annotations

import os
from stat import S_ISDIR

from ..base.tree import Tree


def entries(tree: Tree, folder: str, warnings: list[str]) -> dict[str, os.stat_result]:
    """The entries by name; none, with a warning, if the folder cannot be read."""
    try:
        return without_aliases(tree, folder, tree.scan(folder))
    except OSError as error:
        warnings.append(f"{folder} cannot be read: {error.strerror}")
        return {}


def without_aliases(tree: Tree, folder: str, found: dict[str, os.stat_result]) -> dict[str, os.stat_result]:
    """Leaves out each link to a folder beside it. People make them to keep a renamed project's threads."""
    names: dict[tuple[int, int], list[str]] = {}
    for name, status in found.items():
        if S_ISDIR(status.st_mode):
            names.setdefault((status.st_dev, status.st_ino), []).append(name)
    aliases: set[str] = set()
    for twins in (each for each in names.values() if len(each) > 1):
        # Some file systems give unrelated folders one inode number, so the real paths decide.
        real = {name: tree.real_path(f"{folder}/{name}") for name in sorted(twins)}
        kept = {path: name for name, path in real.items()}
        kept.update({path: name for name, path in real.items() if path == f"{tree.real_path(folder)}/{name}"})
        aliases.update(real.keys() - kept.values())
    return {name: status for name, status in found.items() if name not in aliases} if aliases else found
