"""Reading a Claude Code transcript: a tree of records, of which a resume follows one branch."""

from __future__ import annotations

import json
from typing import BinaryIO, Iterator

from ...base.documents import Json, parse_object
from .. import jsonl, values
from ..branch import Records
from ..transcript import Cursor, Damage, Entry, Item, Name, Origin, Restart
from ..values import dig, name, objects
from .layout import is_subagent
from .records import RECORD_START, is_bulk, links_of_bulk, model_of, typed_text
from .tally import Tally

NO_CONTENT = -1
MAX_KEPT_BYTES = 4 << 20
# Counting the few small files that change from their start is less work than keeping a place in each.
MIN_BOOKMARKED = 1 << 20
EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def read(file: BinaryIO, cursor: Json | None, thread: str) -> Iterator[Item]:
    start = jsonl.reopen(file, dig(cursor, "mark"))
    survey = _Survey(file, start, (cursor or {}) if start else {}, thread)
    branch = survey.branch()
    if branch is None:
        start, survey = 0, _Survey(file, 0, {}, thread)
        branch = survey.branch()
    if cursor and not start:
        yield Restart()
    if survey.forked_from:
        yield Origin(survey.forked_from)
    for offset, on_branch in branch or ():
        if offset != NO_CONTENT:
            record = survey.kept.pop(offset, None) or jsonl.record_at(file, offset)
            yield from survey.tally.spends(record)
            if on_branch and offset not in survey.repeats:
                yield from _entries(record)
    yield from survey.tally.totals()
    yield from survey.damage
    place = {"leaf": survey.leaf, "message": survey.message, **survey.tally.place()}
    yield Cursor({"mark": jsonl.bookmark(file, survey.end), **place})


def count(file: BinaryIO, cursor: Json | None, thread: str) -> Iterator[Item]:
    """`read` without the entries. It needs no tree, and parses few lines."""
    end = jsonl.reopen(file, dig(cursor, "mark"))
    if cursor and not end:
        yield Restart()
    tally = Tally((cursor or {}) if end else {}, thread)
    damage: list[Damage] = []
    passed = b""  # The last message record that was not parsed. It dates a bill that follows.
    for line, after in jsonl.sweep(file, end):
        offset, end = end, after
        if is_bulk(line):
            continue
        if b'"usage"' in line or not line.endswith(b"}\n") or line.find(RECORD_START, 1) > 0:
            passed = b""
        elif line.startswith(RECORD_START) or (b'"cost-state"' not in line and b'"custom-title"' not in line):
            passed = line if b'"uuid"' in line and b'"attachment"' not in line else passed
            continue
        if passed:
            tally.note(parse_object(passed) or {})
            passed = b""
        for record, _ in jsonl.parse_line(line, offset, end, damage):
            tally.note(record)
            yield from tally.spends(record)
    yield from tally.totals()
    yield from damage
    if end < MIN_BOOKMARKED:
        yield Cursor({})
        return
    if passed:
        tally.note(parse_object(passed) or {})
    yield Cursor({"mark": jsonl.bookmark(file, end), **tally.place()})


def skim(file: BinaryIO) -> Iterator[Item]:
    """The entries of every branch, every name and the damage, without the work of finding the tree."""
    damage: list[Damage] = []
    offset = 0
    for line, end in jsonl.sweep(file):
        start, offset = offset, end
        if is_bulk(line):
            continue
        for record, _ in jsonl.parse_line(line, start, end, damage):
            if record.get("type") in ("user", "assistant") or "attachment" in record:
                yield from _entries(record)
            elif record.get("type") == "custom-title":
                yield Name(values.title(record.get("customTitle")))
    yield from damage


class _Survey:
    """A first pass, which learns the shape of the tree. It keeps the first few megabytes, to spare the second."""

    def __init__(self, file: BinaryIO, start: int, place: Json, thread: str) -> None:
        self.records = Records()
        self.tally = Tally(place, thread)
        self.after = self.leaf = name(place.get("leaf"))
        self.message = name(place.get("message"))
        self.forked_from: str | None = None
        self.kept: dict[int, Json] = {}
        self.repeats: set[int] = set()  # The offsets of records that were written before.
        self.damage: list[Damage] = []
        self.end = start
        self._seen: set[int] = set()
        self._room = MAX_KEPT_BYTES
        self._is_subagent = is_subagent(thread)
        self._newest = self.leaf
        for line, end in jsonl.sweep(file, start):
            self._note_line(line, end)
        if self.leaf and self.leaf != self.after and not start and hash(self.leaf) not in self._seen:
            self.leaf = self._newest

    def branch(self) -> Iterator[tuple[int, bool]] | None:
        return self.records.branch(self.leaf or "", self.after)

    def _note_line(self, line: bytes, end: int) -> None:
        links = links_of_bulk(line) if is_bulk(line) else None
        offset = self.end
        found = jsonl.parse_line(line, offset, end, self.damage) if links is None else [(links, end)]
        for record, after in found:
            self._note(record, offset, len(line))
            offset = after
        self.end = end

    def _note(self, record: Json, offset: int, size: int) -> None:
        self.tally.note(record)
        if record.get("type") == "last-prompt":
            # Each process leaves this behind it, so after two writers it names the branch that is resumed.
            self.leaf = name(record.get("leafUuid")) or self.leaf
        elif name(record.get("uuid")) or record.get("type") in ("user", "assistant"):
            self._note_message(record, offset, size)

    def _note_message(self, record: Json, offset: int, size: int) -> None:
        kind, uuid = record.get("type"), name(record.get("uuid"))
        key, parent = uuid or f"@{offset}", self._parent(record)
        if hash(key) in self._seen and key != self.leaf:
            # A compaction writes old records again, and goes on from them. What was said in between still stands.
            self.repeats.add(offset)
            parent = self.leaf
        self._seen.add(hash(key))
        message = name(dig(record, "message", "id"))
        parts = objects(dig(record, "message", "content"))
        clings = not uuid or bool(message and message == self.message) or any("tool_use_id" in part for part in parts)
        has_content = kind in ("user", "assistant", "progress") or bool(typed_text(record))
        self.records.add(key, parent, offset if has_content else NO_CONTENT, clings)
        if has_content and size <= self._room:
            self.kept[offset], self._room = record, self._room - size
        self.message = message or self.message
        self.forked_from = name(dig(record, "forkedFrom", "sessionId")) or self.forked_from
        if kind != "progress" and (self._is_subagent or not record.get("isSidechain")):
            self.leaf = self._newest = key

    def _parent(self, record: Json) -> str | None:
        # A compaction starts a new root, and names what came before it only as its logical parent.
        parent = name(record.get("parentUuid")) or name(record.get("logicalParentUuid"))
        is_unlinked = "parentUuid" not in record or not record.get("uuid") or (self.leaf or "").startswith("@")
        if record.get("isSidechain") and not self._is_subagent:
            return parent
        return parent or (self.leaf if is_unlinked or record.get("subtype") == "compact_boundary" else None)


def _entries(record: Json) -> Iterator[Entry]:
    at_ms, model = values.time_ms(record.get("timestamp")), model_of(record)
    content = dig(record, "message", "content")
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    for part in objects(content):
        kind = part.get("type")
        if kind == "text" and record.get("type") == "assistant" and values.text([part]).strip():
            ends_turn = dig(record, "message", "stop_reason") == "end_turn"
            yield Entry("message", part["text"], at_ms, model, ends_turn=ends_turn)
        elif kind in ("tool_use", "server_tool_use"):
            tool, given = name(part.get("name")), part.get("input")
            path = name(dig(given, "file_path") or dig(given, "notebook_path"))
            files = (path,) if path and tool in EDITING_TOOLS else ()
            text = json.dumps(given, ensure_ascii=False)
            yield Entry("tool_call", text, at_ms, model, tool, name(part.get("id")), files=files)
        elif kind == "tool_result":
            text, failed = values.text(part.get("content")), part.get("is_error") is True
            yield Entry("tool_result", text, at_ms, call=name(part.get("tool_use_id")), failed=failed)
    prompt = typed_text(record)
    if prompt.strip():
        yield Entry("prompt", prompt, at_ms)
