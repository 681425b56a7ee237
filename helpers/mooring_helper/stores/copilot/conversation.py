"""Copilot CLI's `events.jsonl` as entries."""

from __future__ import annotations

import re
from typing import BinaryIO, Iterator

from ...base.documents import Json
from .. import jsonl
from ..entries import said, tool_call, tool_result
from ..transcript import Cursor, Damage, Item, Origin, Restart, Spend
from ..values import count, dig, name, objects, text, time_ms
from ..wrappers import Wrappers

# The only record of a fork's source is this notice, whose names can hold anything.
FORK_NOTICE = re.compile(r"Forked from .*?\(?([0-9a-f]{8}-[0-9a-f-]{27})\)?(?: as |\.$)", re.DOTALL)
CONTEXT = Wrappers("skill-context|system_reminder")


def typed_text(event: object) -> str:
    """What a person typed, if anything. Copilot also files a skill's text and its own notices as `user.message`."""
    is_own = dig(event, "data", "source") not in (None, "user") or dig(event, "agentId")
    return "" if is_own else CONTEXT.remove(text(dig(event, "data", "content")))


def read_events(file: BinaryIO, cursor: Json | None) -> Iterator[Item]:
    end = jsonl.reopen(file, dig(cursor, "mark"))
    if cursor and not end:
        yield Restart()
    totals = _Totals(dig(cursor, "totals") if end else None)
    damage: list[Damage] = []
    for event, after in jsonl.records(file, end, damage):
        end = after
        yield from _items(event)
        yield from totals.spends(event)
    yield from damage
    yield Cursor({"v": 1, "mark": jsonl.bookmark(file, end), "totals": totals.state})


class _Totals:
    """Older versions record no single request, only each model's totals as they exit.

    Some start those afresh at a resume, and some go on. The number of replies in between tells which.
    """

    def __init__(self, state: object) -> None:
        self.state: Json = dict(state) if isinstance(state, dict) else {}

    def spends(self, event: Json) -> Iterator[Spend]:
        kind, models = event.get("type"), dig(event, "data", "modelMetrics")
        if kind == "session.usage_record":
            self.state["itemised"] = True
        elif kind == "assistant.message":
            self.state["replies"] = count(self.state.get("replies")) + 1
        elif kind == "session.shutdown" and isinstance(models, dict) and not self.state.get("itemised"):
            requests = sum(count(dig(metrics, "requests", "count")) for metrics in models.values())
            went_on = requests >= count(self.state.get("requests")) + count(self.state.get("replies"))
            # Totals that went on keep their key, under which the largest wins.
            first = (went_on and self.state.get("first")) or _key(event)
            self.state.update(first=first, requests=requests, replies=0)
            for model, metrics in models.items():
                yield _spend(f"{first}:{model}", time_ms(event.get("timestamp")), model, dig(metrics, "usage"))


def _items(event: Json) -> Iterator[Item]:
    kind, data, at_ms = event.get("type"), event.get("data"), time_ms(event.get("timestamp"))
    if kind == "session.usage_record":
        usage = dig(data, "usage")
        yield _spend(_key(event), at_ms, dig(usage, "model"), usage)
    elif event.get("agentId") or not isinstance(data, dict):
        return  # A subagent's steps. Its answer comes back as a tool's result.
    elif kind == "user.message":
        yield from said("prompt", typed_text(event), at_ms)
    elif kind == "assistant.message":
        model = name(data.get("model"))
        yield from said("message", data.get("content"), at_ms, model, not data.get("toolRequests"))
        for request in objects(data.get("toolRequests")):
            yield tool_call(request.get("name"), request.get("arguments"), request.get("toolCallId"), at_ms, model)
    elif kind == "tool.execution_complete":
        output = dig(data, "result", "content") or dig(data, "error", "message")
        yield tool_result(output, data.get("toolCallId"), at_ms, data.get("success") is False)
    elif kind == "session.info" and data.get("infoType") == "fork":
        notice = FORK_NOTICE.match(str(data.get("message")))
        if notice:
            yield Origin(notice.group(1))


def _key(event: Json) -> str:
    return f"copilot:{name(event.get('id')) or time_ms(event.get('timestamp'))}"


def _spend(key: str, at_ms: int | None, model: object, usage: object) -> Spend:
    """Its `cost` counts premium requests, not dollars."""
    read, written = count(dig(usage, "cacheReadTokens")), count(dig(usage, "cacheWriteTokens"))
    return Spend(
        key=key,
        at_ms=at_ms,
        model=name(model),
        input=max(0, count(dig(usage, "inputTokens")) - read - written),
        output=count(dig(usage, "outputTokens")),
        cache_read=read,
        cache_write=written,
    )
