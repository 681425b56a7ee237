"""What a Claude Code transcript says beside its conversation: requests, costs and the thread's name."""

from __future__ import annotations

from typing import Iterator

from ...base.documents import Json
from .. import values
from ..entries import dollars
from ..transcript import Bill, Name, Spend
from ..values import MIN_UNIQUE_ID, count, dig, name, objects
from .records import model_of

# A reply's own counts leave out these iterations.
SEPARATE_REQUESTS = ("advisor_message", "compaction")


class Tally:
    """Takes records in the order of the file. `place()` goes into a cursor, and lets the next tally go on."""

    def __init__(self, place: Json, thread: str) -> None:
        self._thread = thread
        self._own = _Replies(place.get("reply"))
        self._nested = _Replies(place.get("nested"))
        self._dated = name(place.get("dated"))  # The time of the last message record.
        self._session = name(place.get("session"))
        self._bills: dict[tuple[str, int], Bill] = {}
        self._name: Name | None = None

    def note(self, record: Json) -> None:
        kind = record.get("type")
        if kind == "cost-state" and not record.get("hasUnknownModelCost"):
            self._note_bills(record)
        elif kind == "custom-title" and record.get("sessionId") in (None, self._thread, self._session):
            self._name = Name(values.title(record.get("customTitle")))
        elif kind != "attachment" and "uuid" in record:
            self._dated = name(record.get("timestamp")) or self._dated
            self._session = name(record.get("sessionId")) or self._session

    def spends(self, record: Json) -> list[Spend]:
        replies = self._own
        if record.get("type") == "progress":  # It repeats a subagent's record, whose own file may be gone.
            replies, nested = self._nested, dig(record, "data", "message")
            record = {"timestamp": record.get("timestamp"), **nested} if isinstance(nested, dict) else {}
        message = record.get("message")
        if record.get("type") != "assistant" or not isinstance(message, dict):
            return []
        usage = message.get("usage")
        if not isinstance(usage, dict) or message.get("model") == "<synthetic>":
            return []
        at_ms, model = values.time_ms(record.get("timestamp")), model_of(record)
        counts = _counts(usage)
        key = replies.key(record, message, counts[0] + counts[2] + counts[3])
        found = [Spend(key, at_ms, model, *counts, dollars(record.get("costUSD")))]
        for number, step in enumerate(objects(usage.get("iterations"))):
            if step.get("type") in SEPARATE_REQUESTS:
                found.append(Spend(f"{key}/{number}", at_ms, name(step.get("model")) or model, *_counts(step)))
        return found

    def totals(self) -> Iterator[Bill | Name]:
        yield from self._bills.values()
        if self._name:
            yield self._name

    def place(self) -> Json:
        return {"reply": self._own.last, "nested": self._nested.last, "dated": self._dated, "session": self._session}

    def _note_bills(self, record: Json) -> None:
        since_ms, models = values.time_ms(record.get("startTime")), record.get("modelUsage")
        if not since_ms or not isinstance(models, dict):
            return
        costs: dict[str, float] = {}
        for label, usage in models.items():
            model, cost = label.partition("[")[0], dig(usage, "costUSD")  # "[1m]" marks a context size.
            if name(model) and isinstance(cost, (int, float)) and 0 < cost < 1e9:
                costs[model] = costs.get(model, 0) + cost
        until_ms = max(since_ms, values.time_ms(self._dated) or 0)
        for model, cost in costs.items():
            self._bills[model, since_ms] = Bill(model, since_ms, until_ms, cost)


class _Replies:
    """Tells requests apart. Every block of one reply is a record of its own, and repeats the reply's usage."""

    def __init__(self, last: object) -> None:
        self.last: Json = last if isinstance(last, dict) else {}

    def key(self, record: Json, message: Json, prompt_tokens: int) -> str:
        reply, request = name(message.get("id")) or "", name(record.get("requestId"))
        block = {"id": reply, "request": request, "uuid": name(record.get("uuid")), "tokens": prompt_tokens}
        is_reused = reply == self.last.get("id")
        if is_reused and self._continues(record, block):
            key = str(self.last.get("key"))
        elif len(reply) >= MIN_UNIQUE_ID and not is_reused:
            key = reply  # Without the request's id, which a side question's copy of the reply changes.
        else:
            first = name(dig(record, "forkedFrom", "messageUuid")) or block["uuid"] or name(record.get("timestamp"))
            key = f"{reply}:{request or first}"
        parts = objects(message.get("content"))
        self.last = {**block, "key": key, "calls": bool(parts) and parts[-1].get("type") == "tool_use"}
        return key

    def _continues(self, record: Json, block: Json) -> bool:
        """Whether a record with the same id as the last is of the same reply."""
        last = self.last
        if block["request"] and last.get("request"):
            return bool(block["request"] == last["request"])
        if len(block["id"]) >= MIN_UNIQUE_ID:
            return True
        if block["uuid"] and last.get("uuid") in (block["uuid"], record.get("parentUuid")):
            return bool(block["id"]) or block["tokens"] == last.get("tokens")
        # The result of one tool call can be written before the reply's next block.
        return bool(last.get("calls")) and block["tokens"] == last.get("tokens")


def _counts(usage: Json) -> tuple[int, int, int, int]:
    return (
        count(usage.get("input_tokens")),
        count(usage.get("output_tokens")),
        count(usage.get("cache_read_input_tokens")),
        count(usage.get("cache_creation_input_tokens")),
    )
