"""Reading a Claude Code transcript: a tree of records, of which a resume follows one branch."""

from __future__ import annotations

import json
from typing import BinaryIO, Iterator

from ...base.documents import Json, parse_object
from .. import jsonl, values
from ..branch import Records
from ..transcript import Bill, Cursor, Entry, Item, Origin, Restart, Spend
from ..values import count, dig, name, objects
from .records import outline, typed_text

NO_CONTENT = -1
MAX_KEPT_BYTES = 4 << 20
EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def read(file: BinaryIO, cursor: Json | None, is_subagent: bool) -> Iterator[Item]:
    start = jsonl.reopen(file, dig(cursor, "mark"))
    survey = _Survey(file, start, (cursor or {}) if start else {}, is_subagent)
    branch = survey.branch()
    if branch is None:
        start, survey = 0, _Survey(file, 0, {}, is_subagent)
        branch = survey.branch()
    if cursor and not start:
        yield Restart()
    if survey.forked_from:
        yield Origin(survey.forked_from)
    for offset, on_branch in branch or ():
        if offset != NO_CONTENT:
            record = survey.kept.pop(offset, None) or _record_at(file, offset)
            yield from _spends(record)
            if on_branch:
                yield from _entries(record)
    yield from survey.bills.values()
    place = {"leaf": survey.leaf, "message": survey.message, "last_ms": survey.last_ms}
    yield Cursor({"mark": jsonl.bookmark(file, survey.end), **place})


def _record_at(file: BinaryIO, offset: int) -> Json:
    return parse_object(next(jsonl.lines(file, offset), (b"", 0))[0]) or {}


class _Survey:
    """A first pass, which learns the shape of the tree. It keeps the first few megabytes, to spare the second."""

    def __init__(self, file: BinaryIO, start: int, place: Json, is_subagent: bool) -> None:
        self.records = Records()
        self.after = self.leaf = name(place.get("leaf"))
        self.message = name(place.get("message"))
        self.last_ms = count(place.get("last_ms"))
        self.forked_from: str | None = None
        self.bills: dict[tuple[str, int], Bill] = {}
        self.kept: dict[int, Json] = {}
        self.end = start
        self._room = MAX_KEPT_BYTES
        self._is_subagent = is_subagent
        self._newest = self.leaf
        for line, end in jsonl.lines(file, start):
            self._note(outline(line), self.end, len(line))
            self.end = end
        if self.leaf and self.leaf != self.after and not start and not self.records.has(self.leaf):
            self.leaf = self._newest

    def branch(self) -> Iterator[tuple[int, bool]] | None:
        return self.records.branch(self.leaf or "", self.after)

    def _note(self, record: Json, offset: int, size: int) -> None:
        kind, uuid = record.get("type"), name(record.get("uuid"))
        if kind == "last-prompt":
            # Each process leaves this behind it, so after two writers it names the branch that is resumed.
            self.leaf = name(record.get("leafUuid")) or self.leaf
        elif kind == "cost-state" and not record.get("hasUnknownModelCost"):
            self._note_bills(record)
        elif uuid:
            # A compaction starts a new root, and names what came before it only as its logical parent.
            parent = name(record.get("parentUuid")) or name(record.get("logicalParentUuid"))
            message = name(dig(record, "message", "id"))
            parts = objects(dig(record, "message", "content"))
            clings = bool(message and message == self.message) or any("tool_use_id" in part for part in parts)
            has_content = kind in ("user", "assistant") or bool(typed_text(record))
            self.records.add(uuid, parent, offset if has_content else NO_CONTENT, clings)
            if has_content and size <= self._room:
                self.kept[offset], self._room = record, self._room - size
            self.message = message or self.message
            self.last_ms = max(self.last_ms, values.time_ms(record.get("timestamp")) or 0)
            self.forked_from = name(dig(record, "forkedFrom", "sessionId")) or self.forked_from
            if kind != "progress" and (self._is_subagent or not record.get("isSidechain")):
                self.leaf = self._newest = uuid

    def _note_bills(self, record: Json) -> None:
        since_ms, models = values.time_ms(record.get("startTime")), record.get("modelUsage")
        costs: dict[str, float] = {}
        for label, usage in models.items() if isinstance(models, dict) else ():
            model, cost = label.partition("[")[0], dig(usage, "costUSD")  # "[1m]" marks a context size.
            if name(model) and isinstance(cost, (int, float)) and 0 < cost < 1e9:
                costs[model] = costs.get(model, 0) + cost
        if since_ms:
            for model, cost in costs.items():
                self.bills[model, since_ms] = Bill(model, since_ms, max(since_ms, self.last_ms), cost)


def _model(record: Json) -> str | None:
    model = name(dig(record, "message", "model"))
    return None if model == "<synthetic>" else model


def _spends(record: Json) -> Iterator[Spend]:
    # Every block of one reply is a record of its own, and repeats the reply's usage.
    key, usage = name(dig(record, "message", "id")), dig(record, "message", "usage")
    if record.get("type") == "assistant" and key and isinstance(usage, dict) and _model(record):
        yield Spend(
            key,
            values.time_ms(record.get("timestamp")),
            _model(record),
            input=count(usage.get("input_tokens")),
            output=count(usage.get("output_tokens")),
            cache_read=count(usage.get("cache_read_input_tokens")),
            cache_write=count(usage.get("cache_creation_input_tokens")),
        )


def _entries(record: Json) -> Iterator[Entry]:
    at_ms, model = values.time_ms(record.get("timestamp")), _model(record)
    content = dig(record, "message", "content")
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else objects(content):
        kind = part.get("type")
        if kind == "text" and record.get("type") == "assistant" and values.text([part]).strip():
            yield Entry("message", part["text"], at_ms, model)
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
