"""What single records of a Codex rollout mean."""

from __future__ import annotations

import json
import os
import re
from typing import Iterator
from zlib import crc32

from ...base.documents import Json
from .. import values
from ..transcript import Entry, Spend
from ..values import count, dig, name, objects
from ..wrappers import Wrappers

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
# A patch is the input of its own tool, or lies JSON-quoted in a shell command.
PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,4096}?)(?:\n|\\n)")
FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) [1-9]", re.MULTILINE)
CONTEXT = Wrappers(
    "environment_context|user_instructions|turn_aborted|subagent_notification|system_instruction"
    "|recommended_plugins|goal_context|codex_internal_context|skill"
)
INSTRUCTIONS = "# AGENTS.md instructions"
REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
EARLY_DIRECTORY = re.compile(r"<cwd>(.+)</cwd>|Current working directory: (.+)")
COUNTS = ("total_tokens", "input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens")


def prompt_in(record: Json) -> str | None:
    """What a person typed. The `user` items sent to the model also hold injected context, so the events are read."""
    payload = record.get("payload")
    if record.get("type") == "message" and record.get("role") == "user":  # An early rollout has no events.
        parts = (as_typed(values.text([part])) for part in objects(record.get("content")))
        return "\n".join(part for part in parts if part and not part.startswith(INSTRUCTIONS)) or None
    if record.get("type") != "event_msg":
        return None
    if dig(payload, "type") == "user_message":
        content = values.text(dig(payload, "message"))
    elif dig(payload, "type") == "item_completed" and dig(payload, "item", "type") == "UserMessage":
        content = values.text(dig(payload, "item", "content"))
    else:
        return None
    return (as_typed(content) or None) if content else "[image]"


def as_typed(text: str) -> str:
    """Without Codex's own context, and the sections that an editor puts before the request."""
    text = CONTEXT.remove(text)
    heading = REQUEST_HEADING.search(text) if text.lstrip().startswith(("#", "<")) else None
    return text[heading.end() :].strip() if heading else text


def early_directory(record: Json) -> str | None:
    """An early rollout names its directory only in the context that it gives the model."""
    context = values.text(record.get("content")) if record.get("role") == "user" else ""
    found = EARLY_DIRECTORY.search(context) if "<environment_context>" in context else None
    return name(found[1] or found[2]) if found else None


class Interpreter:
    """Turns records into entries and spends. `state` is what later records depend on, and goes into a cursor.

    Its `source` is that of `rollouts.first_source`.
    """

    def __init__(self, state: object) -> None:
        self.state: Json = dict(state) if isinstance(state, dict) else {}

    def items(self, record: Json) -> Iterator[Entry | Spend]:
        kind, payload = record.get("type"), record.get("payload")
        at_ms, prompt = values.time_ms(record.get("timestamp")), prompt_in(record)
        if prompt:
            self.state["prompt"] = crc32(ascii(prompt).encode())
            yield Entry("prompt", prompt, at_ms)
        elif not isinstance(payload, dict):
            self.state["cwd"] = self.state.get("cwd") or early_directory(record)
            yield from self._response(record, at_ms)
        elif kind == "session_meta":
            self.state.update(turn=None, cwd=name(payload.get("cwd")))
        elif kind == "turn_context":
            given = {"turn": payload.get("turn_id"), "cwd": payload.get("cwd"), "model": payload.get("model")}
            self.state.update({key: value for key, value in given.items() if name(value)})
        elif kind == "response_item":
            yield from self._response(payload, at_ms)
        elif kind == "token_usage_record":
            self.state["itemised"] = True
            key = name(payload.get("response_id")) or f"@{at_ms}"
            if len(key) < values.MIN_UNIQUE_ID:
                key = f"{key}:{self._turn()}:{count(dig(payload, 'usage', 'input_tokens'))}"
            yield self._spend(key, at_ms, payload.get("model"), payload.get("usage"))
        elif payload.get("type") == "token_count" and not self.state.get("itemised"):
            yield from self._running_total(payload.get("info"), at_ms)

    def _turn(self) -> str:
        """Names the turn alike in a fork that repeats it, which keeps neither its times nor its thread's id."""
        return str(self.state.get("turn") or f"{self.state.get('source')}:{self.state.get('prompt')}")

    def _running_total(self, info: object, at_ms: int | None) -> Iterator[Spend]:
        """Older versions record only a running total, and repeat it when nothing was used."""
        totals = {field: count(dig(info, "total_token_usage", field)) for field in COUNTS}
        before, last = self.state.get("totals"), dig(info, "last_token_usage")
        if not any(totals.values()):
            key = f"{self._turn()}@{at_ms}"
        elif totals != before:
            self.state["totals"] = totals
            key = ":".join(map(str, (self._turn(), *totals.values())))
            last = last or {field: totals[field] - count(dig(before, field)) for field in COUNTS}
        else:
            return
        spend = self._spend(key, at_ms, None, last)
        if spend.input or spend.output or spend.cache_read or spend.cache_write:
            yield spend

    def _response(self, item: Json, at_ms: int | None) -> Iterator[Entry]:
        kind, call, model = item.get("type"), name(item.get("call_id")), name(self.state.get("model"))
        if kind == "message" and item.get("role") == "assistant" and values.text(item.get("content")).strip():
            yield Entry("message", values.text(item.get("content")), at_ms, model)
        elif kind in CALLS:
            given = item.get("arguments") or item.get("input") or item.get("action") or ""
            text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            cwd = name(self.state.get("cwd")) or ""
            files = tuple(os.path.normpath(os.path.join(cwd, path)) for path in PATCHED_FILE.findall(text))
            yield Entry("tool_call", text, at_ms, model, name(item.get("name")) or kind[:-5], call, files=files)
        elif kind in RESULTS:
            text = values.text(dig(item, "output", "content") or item.get("output"))
            yield Entry("tool_result", text, at_ms, call=call, failed=bool(FAILURE.search(text[:300])))

    def _spend(self, key: str, at_ms: int | None, model: object, usage: object) -> Spend:
        read, written = count(dig(usage, "cached_input_tokens")), count(dig(usage, "cache_write_input_tokens"))
        fresh = max(0, count(dig(usage, "input_tokens")) - read - written)
        output = count(dig(usage, "output_tokens"))
        return Spend(key, at_ms, name(model) or name(self.state.get("model")), fresh, output, read, written)
