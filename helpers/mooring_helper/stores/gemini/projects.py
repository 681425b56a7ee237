"""Gemini's folder for each directory. A thread's own file does not name its directory."""

from __future__ import annotations

import os
import re

from ...base.documents import Json
from ..plain import ID, PlainStore
from ..values import name

MARKER = ".project_root"


def folders(store: PlainStore, warnings: list[str]) -> list[str]:
    return [f"{store.path}/tmp/{slug}" for slug in store.entries(f"{store.path}/tmp", warnings)]


def directory_of(store: PlainStore, folder: str) -> str | None:
    marked = _marked(store, folder)
    if marked:
        return marked
    from hashlib import sha256  # Older releases named the folder by a hash of the directory.

    for root, slug in _registry(store).items():
        if os.path.basename(folder) in (slug, sha256(root.encode("utf-8", "replace")).hexdigest()):
            return name(root)
    return None


def folder_for(store: PlainStore, directory: str) -> str:
    """The folder that Gemini uses for a directory, or a free one, which it will recognise by its marker."""
    registry, existing = _registry(store), folders(store, [])
    slug = name(registry.get(directory)) or ""
    registered = [f"{store.path}/tmp/{slug}"] if ID.fullmatch(slug) else []
    for folder in registered + [each for each in existing if _marked(store, each)]:
        if directory_of(store, folder) == directory:
            return folder
    taken = [*map(os.path.basename, existing), *store.entries(f"{store.path}/history", []), *registry.values()]
    stem = re.sub(r"[^a-z0-9]+", "-", os.path.basename(directory).lower()).strip("-") or "project"
    slugs = (f"{stem}-{number}" if number else stem for number in range(len(taken) + 1))
    return f"{store.path}/tmp/{next(each for each in slugs if each not in taken)}"


def _marked(store: PlainStore, folder: str) -> str | None:
    return name(os.fsdecode(store.contents(f"{folder}/{MARKER}")).strip())


def _registry(store: PlainStore) -> Json:
    projects = store.document(f"{store.path}/projects.json").get("projects")
    return projects if isinstance(projects, dict) else {}
