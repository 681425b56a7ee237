"""Gemini CLI's chat files: a log of messages, in which later records replace, remove and reorder earlier ones."""

from __future__ import annotations

import os
from itertools import takewhile
from typing import BinaryIO, Iterator
from zlib import crc32

from ...base.documents import Json, parse_object
from ...base.errors import Refusal
from .. import jsonl
from ..entries import said, tool_call, tool_result
from ..replay import replay
from ..transcript import Damage, Entry, Item, Spend
from ..values import count, dig, name, objects, text, time_ms, title
from ..wrappers import SLASH_COMMAND, Wrappers

MAX_LEGACY = 32 << 20
HEAD = 256 << 10
CONTEXT = Wrappers("session_context|hook_context")
REFERENCED_FILES = "--- Content from referenced files ---"


def outline(file: BinaryIO, is_legacy: bool) -> Json:
    """The header as last amended, with `title`, `lastMessage`, `empty` and `importing` added, from the file's ends."""
    size = os.fstat(file.fileno()).st_size
    if is_legacy:
        records = [parse_object(file.read(MAX_LEGACY)) or {}]
    else:
        records = [*jsonl.head(file, HEAD), *reversed(list(jsonl.tail(file)) if size > HEAD else [])]
    facts: Json = {}
    for record in records:
        changes = record if "sessionId" in record else record.get("$set")
        facts.update(changes if isinstance(changes, dict) else {})
    messages = [message for record in records for message in _messages(record)]
    prompt = next(filter(None, map(_prompt, messages)), None)
    spoken = [message for message in messages if _prompt(message) or message.get("type") == "gemini"]
    is_import = any(message["id"].startswith("import-") for message in messages[:1])
    return {
        **facts,
        "title": title(facts.get("summary")) or title(prompt),
        "lastMessage": spoken[-1].get("timestamp") if spoken else None,
        "empty": not spoken and size <= HEAD,
        "importing": is_import and not any("$set" in record for record in records),
    }


def read_chat(file: BinaryIO, is_legacy: bool, cursor: Json | None) -> Iterator[Item]:
    if not is_legacy:
        return replay(cursor, lambda: _entries(_standing(file)), lambda: _recorded(file))
    if os.fstat(file.fileno()).st_size > MAX_LEGACY:
        raise Refusal("too_large", "This thread is one JSON document of over 32 MB.", {"kind": "resume_to_convert"})
    messages = _messages(parse_object(file.read()) or {})
    return replay(cursor, lambda: _entries(iter(messages)), lambda: _spends(iter(messages)))


def _messages(record: Json) -> list[Json]:
    found = [record] if "id" in record else objects(record.get("messages") or dig(record, "$set", "messages"))
    found = found or ([record] if record.get("type") in ("user", "gemini") else [])
    return [message if name(message.get("id")) else _with_id(message) for message in found]


def _with_id(message: Json) -> Json:
    return {**message, "id": f"{message.get('timestamp')}@{crc32(ascii(message).encode()):x}"[-100:]}


def _recorded(file: BinaryIO) -> Iterator[Spend | Damage]:
    damage: list[Damage] = []
    yield from _spends(message for record, _ in jsonl.records(file, 0, damage) for message in _messages(record))
    yield from damage


def _standing(file: BinaryIO) -> Iterator[Json]:
    """The messages that a resume would load. Patches of content are ignored: they only shorten it for the model."""
    places: dict[str, tuple[int, int]] = {}  # The offset of each message's last record, and its index in that.
    start = 0
    for record, end in jsonl.records(file):
        if "$rewindTo" in record:
            target = name(record["$rewindTo"]) or ""
            places = {key: places[key] for key in takewhile(target.__ne__, places)} if target in places else {}
        for key in _ids(dig(record, "$patch", "removeIds")):
            places.pop(key, None)
        for key in _ids(dig(record, "$patch", "orderIds")):
            if key in places:
                places[key] = places.pop(key)
        if isinstance(dig(record, "$set", "messages"), list):
            places = {}
        places.update((message["id"], (start, index)) for index, message in enumerate(_messages(record)))
        start = end
    loaded_at, loaded = -1, []
    for offset, index in places.values():
        if offset != loaded_at:
            loaded_at, loaded = offset, _messages(jsonl.record_at(file, offset))
        yield from loaded[index : index + 1]


def _ids(value: object) -> list[str]:
    return [key for key in value if isinstance(key, str)] if isinstance(value, list) else []


def _prompt(message: Json) -> str | None:
    words = text(message.get("displayContent") or message.get("content")) if message.get("type") == "user" else ""
    words = CONTEXT.remove(words.partition(REFERENCED_FILES)[0]).strip()
    return None if SLASH_COMMAND.match(words) or CONTEXT.begin(words) or words == "?" else words or None


def _entries(messages: Iterator[Json]) -> Iterator[Entry]:
    for message in messages:
        at_ms, model = time_ms(message.get("timestamp")), name(message.get("model"))
        if message.get("type") != "gemini":
            yield from said("prompt", _prompt(message), at_ms)
            continue
        content = message.get("content")
        spoken = content if isinstance(content, str) else [part for part in objects(content) if not part.get("thought")]
        yield from said("message", text(spoken), at_ms, model)
        calls = objects(message.get("toolCalls"))
        for call in calls:
            yield tool_call(call.get("name"), call.get("args"), call.get("id"), at_ms, model)
        for call in calls:
            for part in objects(call.get("result"))[:1]:
                response = dig(part, "functionResponse", "response")
                output = dig(response, "output") or dig(response, "error") or response or part.get("text")
                yield tool_result(output, call.get("id"), at_ms, call.get("status") != "success")


def _spends(messages: Iterator[Json]) -> Iterator[Spend]:
    for message in messages:
        tokens = message.get("tokens")
        if isinstance(tokens, dict):
            cached = count(tokens.get("cached"))
            yield Spend(
                key=f"gemini:{message['id']}",
                at_ms=time_ms(message.get("timestamp")),
                model=name(message.get("model")),
                input=max(0, count(tokens.get("input")) - cached) + count(tokens.get("tool")),
                output=count(tokens.get("output")) + count(tokens.get("thoughts")),
                cache_read=cached,
            )
