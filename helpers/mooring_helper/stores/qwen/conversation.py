"""A Qwen Code chat as entries: a tree of records, of which a resume follows the branch that ends the file."""

from __future__ import annotations

import os
from typing import BinaryIO, Iterator

from ...base.documents import Json
from .. import jsonl
from ..base import Summary
from ..branch import Records
from ..entries import said, tool_call, tool_result
from ..gemini.conversation import REFERENCED_FILES
from ..replay import replay
from ..transcript import Damage, Entry, Item, Origin, Spend
from ..values import count, dig, name, objects, text, time_ms, title
from ..wrappers import Wrappers

HEAD = 256 << 10
CONTEXT = Wrappers("system-reminder")


def outline(file: BinaryIO, changed_ms: int) -> Summary:
    """What the two ends of a file tell. A title is written again as the file grows, so it is always near the end."""
    start, end = list(jsonl.head(file, HEAD)), list(jsonl.tail(file))
    first = start[0] if start else {}
    named = next((each for each in [*end, *reversed(start)] if each.get("subtype") == "custom_title"), None)
    prompt = next(filter(None, map(_prompt, start)), None)
    spoken = next((each for each in end if each.get("type") in ("user", "assistant")), None)
    updated = time_ms(dig(spoken, "timestamp")) or changed_ms
    size = os.fstat(file.fileno()).st_size
    directory = name(first.get("cwd")) if "sessionId" in first else None
    return Summary(
        title=title(dig(named, "systemPayload", "customTitle")) or title(prompt),
        directory=directory,
        branch=name(dig(spoken or first, "gitBranch")),
        created_ms=time_ms(first.get("timestamp")) or updated,
        updated_ms=updated,
        file=None,
        empty=size == 0 or (bool(directory) and not prompt and not spoken and size <= jsonl.WINDOW),
    )


def read_chat(file: BinaryIO, cursor: Json | None) -> Iterator[Item]:
    return replay(cursor, lambda: _conversation(file), lambda: _spends(file))


def _conversation(file: BinaryIO) -> Iterator[Item]:
    records, leaf, start = Records(), "", 0
    for record, end in jsonl.records(file):
        source = None if start else name(dig(record, "forkedFrom", "sessionId"))
        if source:
            yield Origin(source)
        key = name(record.get("uuid"))
        # Records with one id are the parts of one message.
        parent = leaf if key in (None, leaf) else name(record.get("parentUuid"))
        leaf = key or leaf or "first"
        records.add(leaf, parent, start)
        start = end
    for offset, on_branch in records.branch(leaf) or ():
        if on_branch:
            yield from _entries(jsonl.record_at(file, offset))


def _prompt(record: Json) -> str | None:
    """Other subtypes are what it says in the user's name: notifications, goals and timers."""
    if record.get("type") != "user" or record.get("subtype") not in (None, "mid_turn_user_message"):
        return None
    words = text(dig(record, "systemPayload", "displayText") or dig(record, "message", "parts"))
    return CONTEXT.remove(words.partition(REFERENCED_FILES)[0]).strip() or None


def _entries(record: Json) -> Iterator[Entry]:
    at_ms, model = time_ms(record.get("timestamp")), name(record.get("model"))
    parts = objects(dig(record, "message", "parts"))
    yield from said("prompt", _prompt(record), at_ms)
    if record.get("type") == "assistant":
        words = text([part for part in parts if not part.get("thought")])
        yield from said("message", words, at_ms, model, ends_turn=not any("functionCall" in part for part in parts))
    for part in parts:
        call, result = part.get("functionCall"), part.get("functionResponse")
        if isinstance(call, dict):
            yield tool_call(call.get("name"), call.get("args"), call.get("id"), at_ms, model)
        elif isinstance(result, dict):
            response = result.get("response")
            error = dig(response, "error")
            yield tool_result(dig(response, "output") or error or response, result.get("id"), at_ms, bool(error))


def _spends(file: BinaryIO) -> Iterator[Spend | Damage]:
    """Every request has an event in the top-level thread, a subagent's too. A reply repeats its own counts."""
    is_counted = False
    damage: list[Damage] = []
    for record, _ in jsonl.records(file, 0, damage):
        event, usage = dig(record, "systemPayload", "uiEvent"), record.get("usageMetadata")
        if dig(event, "event.name") == "qwen-code.api_response":
            is_counted = True
            kinds = ("input", "cached_content", "output", "thoughts", "total")
            yield _spend(record, event.get("model"), *(count(event.get(f"{kind}_token_count")) for kind in kinds))
        elif isinstance(usage, dict) and not record.get("isSidechain"):
            if not is_counted:
                kinds = ("prompt", "cachedContent", "candidates", "thoughts", "total")
                yield _spend(record, record.get("model"), *(count(usage.get(f"{kind}TokenCount")) for kind in kinds))
            is_counted = False
    yield from damage


def _spend(record: Json, model: object, prompt: int, cached: int, reply: int, thoughts: int, total: int) -> Spend:
    return Spend(
        key=f"qwen:{name(record.get('uuid')) or record.get('timestamp')}",
        at_ms=time_ms(record.get("timestamp")),
        model=name(model),
        input=max(0, prompt - cached),
        # OpenAI's count of a reply includes its reasoning, and Gemini's does not.
        output=reply + thoughts if total >= prompt + reply + thoughts else reply,
        cache_read=cached,
    )
