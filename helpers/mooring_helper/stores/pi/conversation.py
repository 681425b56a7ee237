"""A pi session as entries: a tree of records, of which a resume follows the branch that ends the file."""

from __future__ import annotations

import os
import re
from typing import BinaryIO, Iterator

from ...base.documents import Json
from .. import jsonl
from ..branch import Records
from ..entries import dollars, said, tool_call, tool_result
from ..transcript import Cursor, Damage, Entry, Item, Name, Origin, Restart, Spend
from ..values import count, dig, name, objects, text, time_ms, title
from ..wrappers import Wrappers

FILES = Wrappers("file")  # What `pi @notes.md` puts before the prompt.
SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>\s*', re.DOTALL)


def typed_text(record: object) -> str:
    """What a person typed, if the record is a prompt."""
    words = text(dig(record, "message", "content")) if dig(record, "message", "role") == "user" else ""
    skill = SKILL.match(words)
    return f"/skill:{skill[1]} {words[skill.end() :]}".strip() if skill else FILES.remove(words) or words


def read_session(file: BinaryIO, cursor: Json | None) -> Iterator[Item]:
    start = jsonl.reopen(file, dig(cursor, "mark"))
    damage: list[Damage] = []
    branch, leaf, end = _survey(file, start, name(dig(cursor, "leaf")) if start else None, damage)
    if branch is None:
        start, damage = 0, []
        branch, leaf, end = _survey(file, 0, None, damage)
    if cursor and not start:
        yield Restart()
    source = None if start else name(dig(next(jsonl.head(file, needle=b'"session"'), None), "parentSession"))
    if source:
        yield Origin(re.sub(r"^[\dT-]+Z_|\.jsonl$", "", os.path.basename(source)))
    for offset, on_branch in branch or ():
        record = jsonl.record_at(file, offset)
        if record.get("type") == "session_info":
            yield Name(title(record.get("name")))
        yield from _spends(record)
        if on_branch:
            yield from _entries(record)
    yield from damage
    yield Cursor({"v": 1, "mark": jsonl.bookmark(file, end), "leaf": leaf})


def _survey(
    file: BinaryIO, start: int, leaf: str | None, damage: list[Damage]
) -> tuple[Iterator[tuple[int, bool]] | None, str | None, int]:
    """The branch among the records from `start` (None if it does not go on from `leaf`), its leaf, and their end."""
    records, after, end = Records(), leaf, start
    for record, following in jsonl.records(file, start, damage):
        if record.get("type") != "session":
            # Format 1 has no ids: it is one line of descent.
            key, parent = name(record.get("id")), name(record.get("parentId"))
            follows_no_id = (leaf or "").startswith("@")
            parent = parent or (leaf if not key or follows_no_id else None)
            leaf = key or f"@{end}"
            records.add(leaf, parent, end, clings=not key)
        end = following
    return records.branch(leaf or "", after), leaf, end


def _entries(record: Json) -> Iterator[Entry]:
    message, at_ms = record.get("message"), time_ms(record.get("timestamp"))
    role, content, model = dig(message, "role"), dig(message, "content"), name(dig(message, "model"))
    if role == "user":
        yield from said("prompt", typed_text(record), at_ms)
    elif role == "assistant":
        yield from said("message", text(content), at_ms, model, dig(message, "stopReason") == "stop")
        for part in objects(content):
            if part.get("type") == "toolCall":
                yield tool_call(part.get("name"), part.get("arguments"), part.get("id"), at_ms, model)
    elif role == "bashExecution":
        yield from said("prompt", f"!{text(dig(message, 'command'))}", at_ms)
    elif role == "toolResult":
        yield tool_result(text(content), dig(message, "toolCallId"), at_ms, dig(message, "isError") is True)


def _spends(record: Json) -> Iterator[Spend]:
    usage, at_ms = dig(record, "message", "usage") or record.get("usage"), time_ms(record.get("timestamp"))
    if isinstance(usage, dict):
        yield Spend(
            key=f"pi:{name(record.get('id'))}:{at_ms}",  # The id alone has only 32 bits.
            at_ms=at_ms,
            model=name(dig(record, "message", "model") or record.get("model")),
            input=count(usage.get("input")),
            output=count(usage.get("output")),
            cache_read=count(usage.get("cacheRead")),
            cache_write=count(usage.get("cacheWrite")),
            cost_usd=dollars(dig(usage, "cost", "total")),
        )
