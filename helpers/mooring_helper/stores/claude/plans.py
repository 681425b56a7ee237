"""The files of Claude Code's plan mode: `plans/<slug>.md`, for the slug in a thread's records."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ...base.documents import parse_object
from .. import jsonl
from ..base import Store, remembered, scan_once
from ..values import dig
from . import layout

SLUG = re.compile(rb'"slug": ?"([\w-]{1,200})"')
PLAN_FILE = re.compile(r"([\w-]+?)(-agent-\w+)?(\.workshop)?\.(md|html)", re.ASCII)


class Plans(NamedTuple):
    own: list[str]
    shared: list[str]  # With a fork, or with the thread that was started afresh to carry the plan out.


def find(store: Store, transcripts: list[str]) -> Plans:
    """The plans of the thread that has these transcripts."""
    files = _slugs_by_file(store)
    if not files:
        return Plans([], [])
    slugs = {slug for path in transcripts for slug in _slugs(store, path, False)}.intersection(files.values())
    shared = _used_elsewhere(store, transcripts) & slugs if slugs else set()
    return Plans(
        own=sorted(path for path, slug in files.items() if slug in slugs - shared),
        shared=sorted(path for path, slug in files.items() if slug in shared),
    )


@remembered
def _slugs_by_file(store: Store) -> dict[str, str]:
    folder = f"{store.path}/plans"
    return {f"{folder}/{found[0]}": found[1] for found in map(PLAN_FILE.fullmatch, store.tree.scan(folder)) if found}


@remembered
def _slugs(store: Store, path: str, only_the_end: bool) -> set[str]:
    """Only a record's own key counts: a tool's input or result can hold any other."""
    found: set[str] = set()
    with suppress(FileNotFoundError), store.tree.open(path) as file:
        start = max(0, os.fstat(file.fileno()).st_size - jsonl.WINDOW) if only_the_end else 0
        for line, _ in jsonl.lines(file, start):
            if any(slug.decode() not in found for slug in SLUG.findall(line)):
                found.add(str(dig(parse_object(line), "slug")))
    return found


def _used_elsewhere(store: Store, transcripts: list[str]) -> set[str]:
    """Threads that share a plan begin in one project, so of other projects' transcripts only the ends are read."""
    projects = {os.path.dirname(path) for path in transcripts}
    paths = {layout.transcript_of(seen).path for each, seen in scan_once(store).items() if not layout.is_subagent(each)}
    others = paths.difference(transcripts)
    return {slug for path in others for slug in _slugs(store, path, os.path.dirname(path) not in projects)}
