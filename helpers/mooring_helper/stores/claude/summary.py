"""A thread's row in the list, from the two ends of its transcript.

Thousands are summarised at first contact, so each end is read in a small window that grows only when it lacks
something, and lines are found by searching bytes.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Iterable, Iterator

from ...base.documents import Json, parse_object
from ...base.tree import Tree
from .. import jsonl, values
from ..base import Sighting, Summary
from ..jsonl import first_with, last_with
from ..wrappers import SLASH_COMMAND
from . import layout
from .records import CONTEXT, RECORD_START, as_typed, last_envelope, typed_text

HEAD_WINDOWS = (4 << 10, 64 << 10)
TAIL_WINDOWS = (8 << 10, 128 << 10)
FAR = 8 << 20  # How far from an end a prompt or a name is looked for, when the windows have none.
DAY_MS = 86_400_000
RECORD_ID = re.compile(rb'"uuid": ?"([\w-]{1,100})"')


def summarise(tree: Tree, sighting: Sighting) -> Summary:
    transcript = layout.transcript_of(sighting)
    fd = tree.open_fd(transcript.path)
    try:
        head, first, prompt = _read_head(fd)
        tail, last, latest_title = _read_tail(fd, transcript)
        title = _title(tree, fd, transcript, latest_title, last, head, tail) or values.title(prompt)
    finally:
        os.close(fd)
    first, last = first or last, last or first
    agent = layout.read_document(tree, f"{transcript.path[:-6]}.meta.json") if transcript.owner else None
    unreadable = None if first else _damage(head)
    directory = _last_value(tail, "relocated", "relocatedCwd") or _directory(transcript.path, first, last)
    # Merely opening a thread appends to its file, so the last record dates it better.
    updated_ms = min(values.time_ms(last.get("timestamp")) or sighting.changed_ms, sighting.changed_ms)
    branch = values.name(last.get("gitBranch"))
    return Summary(
        title=values.title(values.dig(agent, "description")) or title,
        directory=_outside_removed_worktree(tree, directory, head, tail),
        branch=None if branch == "HEAD" else branch,
        created_ms=min(values.time_ms(first.get("timestamp")) or updated_ms, updated_ms),
        updated_ms=updated_ms,
        file=transcript.path,
        kind="subagent" if transcript.owner else "headless" if _is_headless(first) else "interactive",
        archived=values.dig(_side_file(tree, transcript, layout.ARCHIVE_FILE), "archived") is True,
        empty=not unreadable and len(head) >= transcript.size and not _has_turn(head, prompt),
        parent=_parent(transcript.owner, agent),
        swept_ms=values.time_ms(sighting.changed_ms + transcript.retention_days * DAY_MS)
        if transcript.retention_days
        else None,
        damage=unreadable or _tear(tail, transcript.size),
    )


def _read_head(fd: int) -> tuple[bytes, Json, str]:
    """The window, the first message record, and the first prompt, or failing that the first slash command."""
    for size in HEAD_WINDOWS:
        head = os.pread(fd, size, 0)
        first, prompt = _opening(first_with(head, b'"type"' if size > HEAD_WINDOWS[0] else b'"message"'))
        if prompt and not SLASH_COMMAND.match(prompt):
            return head, first, prompt
    if len(head) == size:
        with open(fd, "rb", closefd=False) as file:
            first, prompt = _opening(jsonl.head(file, FAR))
    return head, first, prompt


def _opening(records: Iterable[Json]) -> tuple[Json, str]:
    first: Json = {}
    command = ""
    for record in records:
        if "cwd" not in first and ("cwd" in record or "uuid" in record or "message" in record):
            first = record
        prompt = typed_text(record)
        if prompt and not SLASH_COMMAND.match(prompt):
            return first, prompt
        command = command or prompt
    return first, command


def _read_tail(fd: int, transcript: layout.Transcript) -> tuple[bytes, Json, Json]:
    """The window, the last message record, and the record that gives the title."""
    for size in TAIL_WINDOWS:
        tail = os.pread(fd, size, max(0, transcript.size - size))
        last = last_envelope(tail) or next((one for one in last_with(tail, b'"cwd"') if "cwd" in one), {})
        title = _own(tail, "custom-title", transcript, last) or _own(tail, "ai-title", transcript, last)
        # A headless turn makes no title, and repeats any earlier one as it ends.
        if size >= transcript.size or (last and title) or (_is_headless(last) and b'"last-prompt"' in tail):
            return tail, last, title
    return tail, last, title or _own(_far_tail(fd, transcript), "custom-title", transcript, last)


def _far_tail(fd: int, transcript: layout.Transcript) -> bytes:
    return os.pread(fd, min(FAR, transcript.size), max(0, transcript.size - FAR))


def _title(
    tree: Tree, fd: int, transcript: layout.Transcript, latest: Json, last: Json, head: bytes, tail: bytes
) -> str | None:
    def candidates() -> Iterator[object]:
        yield latest.get("customTitle")
        yield values.dig(_side_file(tree, transcript, layout.TITLE_FILE), "customTitle")
        yield None if latest else _own(head, "custom-title", transcript, last).get("customTitle")
        yield latest.get("aiTitle") or _own(head, "ai-title", transcript, last).get("aiTitle")
        prompt = as_typed(_last_value(tail, "last-prompt", "lastPrompt") or "")
        yield None if CONTEXT.begin(prompt) else prompt  # It is cut short, perhaps within an editor's context.
        yield _own_summary(fd, transcript, head + b"\n" + tail)

    return next(filter(None, map(values.title, candidates())), None)


def _own(data: bytes, kind: str, transcript: layout.Transcript, last: Json) -> Json:
    """The last record of a kind that does not name another thread."""
    for record in last_with(data, f'"{kind}"'.encode()):
        session = record.get("sessionId")
        if record.get("type") == kind and session in (None, last.get("sessionId"), transcript.path[-42:-6]):
            return record
    return {}


def _own_summary(fd: int, transcript: layout.Transcript, ends: bytes) -> object:
    """Claude writes the summaries of other threads into whichever is open. Each names a record of its own thread."""
    summaries = [record for record in last_with(ends, b'"summary"') if record.get("type") == "summary"]
    leaves = {values.name(record.get("leafUuid")) for record in summaries}
    own: set[str | None] = {None}
    if leaves - own:
        own.update(found.decode() for found in RECORD_ID.findall(ends + _far_tail(fd, transcript)))
    return next((one.get("summary") for one in summaries if values.name(one.get("leafUuid")) in own), None)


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
    return start or end


def _outside_removed_worktree(tree: Tree, directory: str | None, head: bytes, tail: bytes) -> str | None:
    """Once the worktree of `claude --worktree` is gone, Claude resumes where that command was typed."""
    if not directory or b'"worktree-state"' not in head:
        return directory
    for record in last_with(head + b"\n" + tail, b'"originalCwd"'):
        if values.dig(record, "worktreeSession", "worktreePath") == directory:
            with suppress(OSError, ValueError):
                if tree.stat(directory) is None:
                    return values.name(record["worktreeSession"].get("originalCwd")) or directory
    return directory


def _is_headless(record: Json) -> bool:
    return str(record.get("entrypoint")).startswith("sdk-") or record.get("nestedSession") is True


def _has_turn(head: bytes, prompt: str) -> bool:
    return bool(prompt and not SLASH_COMMAND.match(prompt)) or bool(_last(head, "assistant"))


def _parent(owner: str | None, agent: Json | None) -> str | None:
    spawner = values.name(values.dig(agent, "parentAgentId"))
    return layout.subagent_id(owner, spawner) if owner and spawner else owner


def _tear(tail: bytes, file_size: int) -> str | None:
    """Names a torn record in the window, if another is glued to it. A whole reading finds all damage."""
    at = tail.rfind(RECORD_START)
    while at > 0:
        if tail[at - 1] != 10:
            start, end = tail.rfind(b"\n", 0, at) + 1, tail.find(b"\n", at)
            if start and end > 0 and parse_object(tail[start:end]) is None:
                return f"a record at byte {max(0, file_size - len(tail)) + start} cannot be read"
        at = tail.rfind(RECORD_START, 0, at)
    return None


def _damage(head: bytes) -> str | None:
    if b"\0" in head[:4] and b"{" in head[:4]:
        return "it is saved as UTF-16, and Claude Code reads only UTF-8"
    if head.strip() and not any(map(parse_object, head.split(b"\n", 100))):
        return "it holds no record that can be read"
    return None
