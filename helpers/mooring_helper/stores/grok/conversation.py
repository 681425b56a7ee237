"""Grok's `updates.jsonl`, the log from which it draws a resumed thread, as entries."""

from __future__ import annotations

import re
from typing import BinaryIO, Iterator

from ...base.documents import Json, parse_object
from .. import jsonl
from ..entries import dollars, said, tool_call, tool_result
from ..transcript import Cursor, Damage, Entry, Item, Origin, Restart, Spend
from ..values import count, dig, name, objects, text, time_ms
from ..wrappers import Wrappers

TICKS_PER_USD = 1e10
SPEECH = ("prompt", "message")
CONTEXT = Wrappers("system-reminder|user_info|git_status|agent_skills|mcp_servers")
QUERY = re.compile(r"\s*<user_query>(.*)</user_query>\s*", re.DOTALL)


def typed_text(record: object) -> str:
    """A chunk of a prompt, without the context that Grok or an editor adds."""
    words = CONTEXT.remove(text([dig(record, "params", "update", "content")]))
    query = QUERY.fullmatch(words)
    return query[1].strip() if query else words


def read_updates(file: BinaryIO, summary: Json, cursor: Json | None) -> Iterator[Item]:
    start = jsonl.reopen(file, dig(cursor, "mark"))
    undone, end = _rewinds(file, start)
    if start and undone:
        start = 0
        undone, end = _rewinds(file, 0)
    if cursor and not start:
        yield Restart()
    is_subagent = str(summary.get("session_kind")).startswith("subagent")
    source = name(summary.get("parent_session_id"))
    if source and not start and not is_subagent:
        yield Origin(source)
    model = name(dig(cursor, "model")) if start else None
    speech: Entry | None = None  # One prompt or reply can come in several chunks.
    damage: list[Damage] = []
    for record, after in jsonl.records(file, start, damage):
        if after > end:
            break
        update, at_ms = dig(record, "params", "update"), _time_ms(record)
        model = name(dig(update, "_meta", "modelId")) or model
        entry = None if any(low < after <= high for low, high in undone) else _entry(record, at_ms, model)
        if speech and entry and entry.kind == speech.kind and len(speech.text) < jsonl.MAX_STRING:
            speech = speech._replace(text=speech.text + entry.text)
            continue
        ended = dig(update, "sessionUpdate") == "turn_completed"
        if speech and (entry or ended):
            yield from said(*speech[:4], ends_turn=ended and speech.kind == "message")
            speech = None
        if entry and entry.kind in SPEECH:
            speech = entry
        elif entry:
            yield entry
        elif ended and not is_subagent:  # A turn's counts include those of its subagents.
            yield from _spends(update, at_ms)
    if speech:
        yield from said(*speech[:4])
    yield from damage
    yield Cursor({"v": 1, "mark": jsonl.bookmark(file, end), "model": model})


def _rewinds(file: BinaryIO, start: int) -> tuple[list[tuple[int, int]], int]:
    """The ranges of offsets that `/rewind` has undone, and where the log ends."""
    prompts: dict[int, int] = {}
    undone = []
    end = start
    for line, after in jsonl.lines(file, start):
        if b'"promptIndex"' in line or b'"rewind_marker"' in line:
            update = dig(parse_object(line), "params", "update")
            if dig(update, "sessionUpdate") == "rewind_marker":
                target = count(update.get("target_prompt_index"))
                undone.append((prompts.get(target, end), after))
                prompts = {index: offset for index, offset in prompts.items() if index < target}
            elif dig(update, "sessionUpdate") == "user_message_chunk":
                prompts.setdefault(count(dig(update, "_meta", "promptIndex")), end)
        end = after
    return undone, end


def _time_ms(record: Json) -> int | None:
    return time_ms(dig(record, "params", "_meta", "agentTimestampMs") or count(record.get("timestamp")) * 1000)


def _entry(record: Json, at_ms: int | None, model: str | None) -> Entry | None:
    update = dig(record, "params", "update")
    kind, call = str(dig(update, "sessionUpdate")), dig(update, "toolCallId")
    if kind == "user_message_chunk":
        return Entry("prompt", typed_text(record), at_ms)
    if kind == "agent_message_chunk":
        return Entry("message", text([dig(update, "content")]), at_ms, model)
    if kind == "tool_call":
        tool = dig(update, "_meta", "x.ai/tool", "name") or dig(update, "title")
        return tool_call(tool, dig(update, "rawInput"), call, at_ms, model)
    if kind == "tool_call_update" and dig(update, "status") in ("completed", "failed"):
        output = text([part.get("content") for part in objects(dig(update, "content"))])
        output = (
            output or dig(update, "rawOutput", "EditsApplied", "tool_output_for_prompt") or dig(update, "rawOutput")
        )
        return tool_result(output, call, at_ms, dig(update, "status") == "failed")
    return None


def _spends(update: Json, at_ms: int | None) -> Iterator[Spend]:
    usage = update.get("usage")
    turn = name(update.get("prompt_id")) or f"{at_ms}:{count(dig(usage, 'inputTokens'))}"
    by_model = dig(usage, "modelUsage")
    shares = by_model if isinstance(by_model, dict) and by_model else {"": usage} if usage else {}
    for model, share in shares.items():
        read, written = count(dig(share, "cachedReadTokens")), count(dig(share, "cacheCreationTokens"))
        ticks = count(dig(share if len(shares) > 1 else usage, "costUsdTicks"))
        yield Spend(
            key=f"grok:{turn}:{model}",
            at_ms=at_ms,
            model=name(model),
            input=max(0, count(dig(share, "inputTokens")) - read - written),
            output=count(dig(share, "outputTokens")),
            cache_read=read,
            cache_write=written,
            cost_usd=dollars(ticks / TICKS_PER_USD),
        )
