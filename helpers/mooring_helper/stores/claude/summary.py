"""A thread's row in the list, from the two ends of its transcript.

Thousands are summarised at first contact, so each end is read in a small window that grows only when it lacks
something, and lines are found by searching bytes.
"""

from __future__ import annotations

import os
import re
from typing import Iterator

from ...base.documents import Json, parse_object
from ...base.tree import Tree
from .. import values
from ..base import Sighting, Summary
from ..jsonl import first_with, last_with
from . import layout
from .records import last_envelope, typed_text

HEAD_WINDOWS = (4 << 10, 64 << 10, 4 << 20)
TAIL_WINDOWS = (8 << 10, 128 << 10)
DAY_MS = 86_400_000
SLASH_COMMAND = re.compile(r"/[\w:-]+(\s|$)")


def summarise(tree: Tree, sighting: Sighting) -> Summary:
    transcript = layout.transcript_of(sighting)
    fd = tree.open_fd(transcript.path)
    try:
        head, first, prompt = _read_head(fd)
        tail, last, latest_title = _read_tail(fd, transcript.size)
    finally:
        os.close(fd)
    first, last = first or last, last or first
    title = _title(tree, transcript, latest_title, head, tail) or values.title(prompt)
    agent = layout.read_document(tree, f"{transcript.path[:-6]}.meta.json") if transcript.owner else None
    damage = None if first else _damage(head)
    # Merely opening a thread appends to its file, so the last record dates it better.
    updated_ms = min(values.time_ms(last.get("timestamp")) or sighting.changed_ms, sighting.changed_ms)
    branch = values.name(last.get("gitBranch"))
    return Summary(
        title=values.title(values.dig(agent, "description")) or title,
        directory=_last_value(tail, "relocated", "relocatedCwd") or _directory(transcript.path, first, last),
        branch=None if branch == "HEAD" else branch,
        created_ms=min(values.time_ms(first.get("timestamp")) or updated_ms, updated_ms),
        updated_ms=updated_ms,
        file=transcript.path,
        kind="subagent" if transcript.owner else "headless" if _is_headless(first) else "interactive",
        archived=values.dig(_side_file(tree, transcript, layout.ARCHIVE_FILE), "archived") is True,
        empty=not damage and len(head) >= transcript.size and not _has_turn(head, prompt),
        parent=_parent(transcript.owner, agent),
        swept_ms=values.time_ms(sighting.changed_ms + transcript.retention_days * DAY_MS)
        if transcript.retention_days
        else None,
        damage=damage,
    )


def _read_head(fd: int) -> tuple[bytes, Json, str]:
    """The window, the first message record, and the first prompt, or failing that the first slash command."""
    for size in HEAD_WINDOWS:
        head = os.pread(fd, size, 0)
        first: Json = {}
        command = ""
        for record in first_with(head, b'"uuid"'):
            first = first if "cwd" in first else record
            prompt = typed_text(record)
            if prompt and not SLASH_COMMAND.match(prompt):
                return head, first, prompt
            command = command or prompt
        if len(head) < size:
            break
    return head, first, command


def _read_tail(fd: int, file_size: int) -> tuple[bytes, Json, Json]:
    """The window, the last message record, and the record that gives the title."""
    for size in TAIL_WINDOWS:
        tail = os.pread(fd, size, max(0, file_size - size))
        last = last_envelope(tail) or next((one for one in last_with(tail, b'"cwd"') if "uuid" in one), {})
        title = _last(tail, "custom-title") or _last(tail, "ai-title")
        # A headless turn makes no title, and repeats any earlier one as it ends.
        if size >= file_size or (last and title) or (_is_headless(last) and b'"last-prompt"' in tail):
            break
    return tail, last, title


def _title(tree: Tree, transcript: layout.Transcript, latest: Json, head: bytes, tail: bytes) -> str | None:
    def candidates() -> Iterator[object]:
        yield latest.get("customTitle")
        yield values.dig(_side_file(tree, transcript, layout.TITLE_FILE), "customTitle")
        yield None if latest else _last_value(head, "custom-title", "customTitle")
        yield latest.get("aiTitle") or _last_value(head, "ai-title", "aiTitle")
        yield _last_value(tail, "last-prompt", "lastPrompt")
        yield _last_value(tail, "summary", "summary") or _last_value(head, "summary", "summary")

    return next(filter(None, map(values.title, candidates())), None)


def _last(data: bytes, kind: str) -> Json:
    for record in last_with(data, f'"{kind}"'.encode()):
        if record.get("type") == kind:
            return record
    return {}


def _last_value(data: bytes, kind: str, field: str) -> str | None:
    return values.name(_last(data, kind).get(field))


def _side_file(tree: Tree, transcript: layout.Transcript, name: str) -> Json | None:
    return layout.read_document(tree, f"{transcript.path[:-6]}/{name}") if name in transcript.side_files else None


def _directory(path: str, first: Json, last: Json) -> str | None:
    """Where it was launched: records follow the agent's `cd`. A thread filed under its later directory was moved."""
    start, end = values.name(first.get("cwd")), values.name(last.get("cwd"))
    if start and end and start != end:
        project = os.path.basename(os.path.dirname(path))
        if layout.slug(end) == project != layout.slug(start):
            return end
    return start


def _is_headless(record: Json) -> bool:
    return str(record.get("entrypoint")).startswith("sdk-") or record.get("nestedSession") is True


def _has_turn(head: bytes, prompt: str) -> bool:
    return bool(prompt and not SLASH_COMMAND.match(prompt)) or bool(_last(head, "assistant"))


def _parent(owner: str | None, agent: Json | None) -> str | None:
    spawner = values.name(values.dig(agent, "parentAgentId"))
    return layout.subagent_id(owner, spawner) if owner and spawner else owner


def _damage(head: bytes) -> str | None:
    if b"\0" in head[:4] and b"{" in head[:4]:
        return "it is saved as UTF-16, and Claude Code reads only UTF-8"
    if head.strip() and not any(map(parse_object, head.split(b"\n", 100))):
        return "it holds no record that can be read"
    return None
