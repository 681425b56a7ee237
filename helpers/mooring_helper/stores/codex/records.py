"""What single records of a Codex rollout mean."""

from __future__ import annotations

import json
import os
import re
from typing import Iterator

from ...base.documents import Json
from .. import values
from ..transcript import Entry, Spend
from ..values import count, dig, name

CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
# A patch is the input of its own tool, or lies JSON-quoted in a shell command.
PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,4096}?)(?:\n|\\n)")
FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) [1-9]", re.MULTILINE)


def prompt_in(record: Json) -> str | None:
    """What a person typed. The `user` items sent to the model also hold injected context, so the events are read."""
    payload = record.get("payload")
    if record.get("type") != "event_msg":
        return None
    if dig(payload, "type") == "user_message":
        return values.text(dig(payload, "message")) or "[image]"
    if dig(payload, "type") == "item_completed" and dig(payload, "item", "type") == "UserMessage":
        return values.text(dig(payload, "item", "content")) or "[image]"
    return None


class Interpreter:
    """Turns records into entries and spends. `state` is what later records depend on, and goes into a cursor."""

    def __init__(self, state: object) -> None:
        self.state: Json = dict(state) if isinstance(state, dict) else {}

    def items(self, record: Json) -> Iterator[Entry | Spend]:
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            return
        at_ms, prompt = values.time_ms(record.get("timestamp")), prompt_in(record)
        if prompt:
            yield Entry("prompt", prompt, at_ms)
        elif kind == "session_meta":
            self.state.update(turn=name(payload.get("id")), cwd=name(payload.get("cwd")))
        elif kind == "turn_context":
            given = {"turn": payload.get("turn_id"), "cwd": payload.get("cwd"), "model": payload.get("model")}
            self.state.update({key: value for key, value in given.items() if name(value)})
        elif kind == "response_item":
            yield from self._response(payload, at_ms)
        elif kind == "token_usage_record":
            self.state["itemised"] = True
            key = name(payload.get("response_id")) or f"{self.state.get('turn')}@{at_ms}"
            yield self._spend(key, at_ms, payload.get("model"), payload.get("usage"))
        elif payload.get("type") == "token_count" and not self.state.get("itemised"):
            # Older versions record only a running total, and repeat it when nothing was used.
            total = count(dig(payload, "info", "total_token_usage", "total_tokens"))
            if total and total != self.state.get("total"):
                self.state["total"] = total
                usage = dig(payload, "info", "last_token_usage")
                yield self._spend(f"{self.state.get('turn')}:{total}", at_ms, None, usage)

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
