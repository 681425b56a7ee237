"""Codex's threads. The rollouts say which exist; the database, where it has a row, describes them."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Mapping, NamedTuple
from zlib import crc32

from ...base.documents import Json, parse_object
from ...base.errors import Refusal
from .. import jsonl, values
from ..base import Sighting, Store, Summary
from . import databases, rollouts
from .databases import ThreadRow
from .records import as_typed, early_directory, prompt_in
from .rollouts import Rollout

HEAD_BYTES = 1 << 20
INDEX_BYTES = 4 << 20  # Some 30,000 names.


class Found(NamedTuple):
    current: Rollout  # The one that a resume appends to.
    own: list[Rollout]
    by_id: Mapping[str, Rollout]  # Every rollout of the store.
    row: ThreadRow | None
    name: object


def found(sighting: Sighting) -> Found:
    assert isinstance(sighting.hint, Found)
    return sighting.hint


def scan(store: Store, warnings: list[str], only: str | None = None) -> dict[str, Sighting]:
    by_id = {rollout.id: rollout for rollout in rollouts.find_all(store, warnings)}
    by_thread: dict[str, list[Rollout]] = {}
    for rollout in by_id.values():
        if only in (None, rollout.thread):
            by_thread.setdefault(rollout.thread, []).append(rollout)
    try:
        rows = databases.thread_rows(store, only) if by_thread else {}
    except Refusal as refusal:
        warnings.append(refusal.message)
        rows = {}
    names = _indexed_names(store) if by_thread.keys() - rows.keys() else {}
    sightings = {}
    for thread, own in by_thread.items():
        row = rows.get(thread)
        named = os.path.basename(str(row.rollout_path)) if row else None
        current = next((one for one in own if os.path.basename(one.plain_path) == named), own[-1])
        name = row.name if row else names.get(thread)
        stamp = f"{values.stamp(current.status)}/{crc32(ascii((current.path, row, name)).encode()):x}"
        sightings[thread] = Sighting(stamp, values.mtime_ms(current.status), Found(current, own, by_id, row, name))
    return sightings


def _indexed_names(store: Store) -> dict[object, object]:
    with suppress(OSError), store.tree.open(f"{store.path}/session_index.jsonl") as file:
        lines = reversed(list(jsonl.tail(file, INDEX_BYTES)))
        return {values.name(line.get("id")): values.title(line.get("thread_name")) for line in lines}
    return {}


def summarise(store: Store, sighting: Sighting) -> Summary:
    current, own, _, row, name = found(sighting)
    header: Json
    damage = None
    # The preview is cut short, perhaps within what an editor put before the prompt.
    if row and row.preview and not str(row.preview).lstrip().startswith(("#", "<")):
        source = parse_object(str(row.source).encode()) or row.source
        header = {"cwd": row.cwd, "git": {"branch": row.git_branch}, "source": source, "timestamp": row.created_ms}
        prompt = row.preview
    else:
        header, prompt, damage = _read_head(store, own[0])
        prompt = prompt or (as_typed(str(row.preview)) if row and row.preview else None)
    source = header.get("source")
    is_subagent = isinstance(source, dict) and "subagent" in source
    updated_ms = min(values.time_ms(row.updated_ms if row else None) or sighting.changed_ms, sighting.changed_ms)
    return Summary(
        title=values.title(name) or values.title(prompt),
        directory=values.name(row and row.cwd) or values.name(header.get("cwd")),
        branch=values.name(values.dig(header, "git", "branch")),
        created_ms=min(values.time_ms(header.get("timestamp")) or updated_ms, updated_ms),
        updated_ms=updated_ms,
        file=current.path,
        kind="subagent" if is_subagent else "headless" if source in ("exec", "mcp") else "interactive",
        archived=os.path.dirname(current.path) == f"{store.path}/{rollouts.ARCHIVE}",
        empty=not (prompt or damage or len(own) > 1 or rollouts.base_of(header) or own[0].status.st_size > HEAD_BYTES),
        parent=rollouts.parent_of(header),
        damage=damage,
    )


def _read_head(store: Store, rollout: Rollout) -> tuple[Json, str | None, str | None]:
    """The header, the first prompt, and why they could not be read."""
    header: Json = {}
    prompt = None
    try:
        with rollouts.opened(store.tree, rollout) as file:
            for record in jsonl.head(file, HEAD_BYTES):
                header = header or rollouts.header_in(record)
                if header and not header.get("cwd"):
                    header["cwd"] = early_directory(record)
                prompt = prompt_in(record)
                if prompt:
                    break
    except Refusal as refusal:
        return {}, None, refusal.message
    is_blank = not rollout.status.st_size
    return header, prompt, None if header or is_blank else "its first line is not the header of a Codex thread"
