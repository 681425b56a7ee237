"""Copilot CLI's `events.jsonl` as entries."""

from __future__ import annotations

import re
from typing import BinaryIO, Iterator

from ...base.documents import Json
from .. import jsonl
from ..entries import said, tool_call, tool_result
from ..transcript import Cursor, Item, Origin, Restart, Spend
from ..values import count, dig, name, objects, time_ms

# The only record of a fork's source is this notice, whose names can hold anything.
FORK_NOTICE = re.compile(r"Forked from .*?\(?([0-9a-f]{8}-[0-9a-f-]{27})\)?(?: as |\.$)", re.DOTALL)


def read_events(file: BinaryIO, cursor: Json | None) -> Iterator[Item]:
    end = jsonl.reopen(file, dig(cursor, "mark"))
    if cursor and not end:
        yield Restart()
    for event, after in jsonl.records(file, end):
        end = after
        yield from _items(event)
    yield Cursor({"v": 1, "mark": jsonl.bookmark(file, end)})


def _items(event: Json) -> Iterator[Item]:
    kind, data, at_ms = event.get("type"), event.get("data"), time_ms(event.get("timestamp"))
    if kind == "session.usage_record":
        yield _spend(event, at_ms)
    elif event.get("agentId") or not isinstance(data, dict):
        return  # A subagent's steps. Its answer comes back as a tool's result.
    elif kind == "user.message" and data.get("source") in (None, "user"):
        yield from said("prompt", data.get("content"), at_ms)
    elif kind == "assistant.message":
        model = name(data.get("model"))
        yield from said("message", data.get("content"), at_ms, model)
        for request in objects(data.get("toolRequests")):
            yield tool_call(request.get("name"), request.get("arguments"), request.get("toolCallId"), at_ms, model)
    elif kind == "tool.execution_complete":
        output = dig(data, "result", "content") or dig(data, "error", "message")
        yield tool_result(output, data.get("toolCallId"), at_ms, data.get("success") is False)
    elif kind == "session.info" and data.get("infoType") == "fork":
        notice = FORK_NOTICE.match(str(data.get("message")))
        if notice:
            yield Origin(notice.group(1))


def _spend(event: Json, at_ms: int | None) -> Spend:
    """Its `cost` counts premium requests, not dollars."""
    usage = dig(event, "data", "usage")
    read, written = count(dig(usage, "cacheReadTokens")), count(dig(usage, "cacheWriteTokens"))
    return Spend(
        key=f"copilot:{name(event.get('id'))}",
        at_ms=at_ms,
        model=name(dig(usage, "model")),
        input=max(0, count(dig(usage, "inputTokens")) - read - written),
        output=count(dig(usage, "outputTokens")),
        cache_read=read,
        cache_write=written,
    )
