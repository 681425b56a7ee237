"""The conversations of OpenCode and OpenCode 2, as entries."""

from __future__ import annotations

import io
import sqlite3
from typing import Iterator

from ...base.documents import Json, parse_object
from .. import jsonl
from ..entries import dollars, said, tool_call, tool_result
from ..transcript import Damage, Entry, Item, Origin, Spend
from ..values import count, dig, name, objects, text, time_ms
from .rows import columns

MESSAGES = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
PARTS = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
MESSAGES_V2 = "SELECT id, type, time_created, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY seq"
PARTS_V2 = "SELECT CAST(data AS BLOB) FROM session_part WHERE message_id = ? ORDER BY ordinal"


def items(database: sqlite3.Connection, thread: str) -> Iterator[Item]:
    undone_from, undone = _undone_from(database, "session", thread), False
    for key, created, raw in database.execute(MESSAGES, (thread,)):
        message, at_ms = _parse(raw), time_ms(created)
        model = name(message.get("modelID"))
        undone = undone or key == undone_from
        kind = "prompt" if message.get("role") == "user" else "message"
        # `summary: true` marks the text that compaction writes for the model.
        is_shown = not undone and message.get("summary") is not True
        steps, is_damaged = [], not message
        for (stored,) in database.execute(PARTS, (key,)):
            part = _parse(stored)
            is_damaged = is_damaged or not part
            if part.get("type") == "step-finish":
                steps.append({"time": message.get("time"), "tokens": part.get("tokens"), "cost": part.get("cost")})
            elif is_shown:
                for entry in _part(part, kind, at_ms, model):
                    yield entry._replace(ends_turn=entry.kind == "message" and message.get("finish") == "stop")
        # A message keeps only the counts of its last step.
        for number, step in enumerate(steps if len(steps) > 1 else [message]):
            yield from _spend(step, at_ms, model, number)
        if is_damaged:
            yield Damage(f"message {name(key)}")


def items_v2(database: sqlite3.Connection, thread: str) -> Iterator[Item]:
    source = name(_cell(database, "session_v2", "fork_session_id", thread))
    if source:
        yield Origin(source)
    undone_from, undone = _undone_from(database, "session_v2", thread), False
    has_parts = {"message_id", "ordinal", "data"} <= columns(database, "session_part")
    for key, kind, created, raw in database.execute(MESSAGES_V2, (thread,)):
        message, at_ms = _parse(raw), time_ms(created)
        model = name(dig(message, "model", "id"))
        undone = undone or key == undone_from
        if kind == "user" and not undone:
            yield from said("prompt", message.get("text"), at_ms)
        elif kind == "assistant" and not undone:
            if has_parts:
                for (stored,) in database.execute(PARTS_V2, (key,)):
                    yield from _part(_parse(stored), "message", at_ms, model)
            for part in objects(message.get("content")):
                yield from _part(part, "message", at_ms, model)
        yield from _spend(message, at_ms, model)
        if not message and raw != b"{}":
            yield Damage(f"message {name(key)}")


def _part(part: Json, kind: str, at_ms: int | None, model: str | None) -> Iterator[Entry]:
    if part.get("type") == "text" and not part.get("synthetic"):
        yield from said(kind, part.get("text"), at_ms, model)
    state, call = part.get("state"), part.get("callID") or part.get("id")
    status = dig(state, "status")
    if part.get("type") == "tool" and status in ("running", "completed", "error"):
        yield tool_call(part.get("tool") or part.get("name"), dig(state, "input"), call, at_ms, model)
        if status == "completed":
            yield tool_result(dig(state, "output") or text(dig(state, "content")), call, at_ms, False)
        elif status == "error":
            yield tool_result(dig(state, "error", "message") or dig(state, "error"), call, at_ms, True)


def _spend(message: Json, at_ms: int | None, model: str | None, step: int = 0) -> Iterator[Spend]:
    tokens = message.get("tokens")
    counts = (
        count(dig(tokens, "input")),
        count(dig(tokens, "output")) + count(dig(tokens, "reasoning")),
        count(dig(tokens, "cache", "read")),
        count(dig(tokens, "cache", "write")),
    )
    if any(counts):
        # A fork gives its copies new ids, but keeps their times.
        key = ":".join(map(str, ("opencode", time_ms(dig(message, "time", "created")) or at_ms, step, *counts)))
        yield Spend(key, at_ms, model, *counts, dollars(message.get("cost")))


def _undone_from(database: sqlite3.Connection, table: str, thread: str) -> str | None:
    """`/undo` only marks a message; it and all later ones are dropped at the next prompt."""
    return name(_parse(str(_cell(database, table, "revert", thread)).encode()).get("messageID"))


def _cell(database: sqlite3.Connection, table: str, column: str, thread: str) -> object:
    if column not in columns(database, table):
        return None
    row = database.execute(f"SELECT {column} FROM {table} WHERE id = ?", (thread,)).fetchone()
    return row[0] if row else None


def _parse(raw: bytes | None) -> Json:
    if raw and len(raw) > jsonl.MAX_LINE:
        return next((record for record, _ in jsonl.records(io.BytesIO(raw))), {})
    return parse_object(raw or b"") or {}
