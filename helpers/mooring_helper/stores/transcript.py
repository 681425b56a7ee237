"""What `Store.read` yields: a conversation in terms that are the same for every harness."""

from __future__ import annotations

from typing import NamedTuple, Union

from ..base.documents import Json


class Entry(NamedTuple):
    """One step of the branch that the harness would resume. Context that it injects by itself is no entry."""

    kind: str  # "prompt", "message", "tool_call" or "tool_result".
    text: str  # Of a tool call: its input, as JSON unless it is plain text.
    at_ms: int | None = None
    model: str | None = None  # Of a message or a tool call.
    tool: str | None = None  # Of a tool call.
    call: str | None = None  # Pairs a tool call with its result.
    failed: bool = False  # Of a tool result.
    files: tuple[str, ...] = ()  # What a tool call writes or edits.
    ends_turn: bool = False  # Of a message, where the harness records that nothing follows it.


class Spend(NamedTuple):
    """What one request to a model used, on whichever branch. The four counts do not overlap."""

    key: str  # The same wherever this request is recorded: in a fork, a moved copy, a repeated record. Largest wins.
    at_ms: int | None
    model: str | None
    input: int = 0
    output: int = 0  # With reasoning.
    cache_read: int = 0
    cache_write: int = 0
    cost_usd: float | None = None  # Only if the harness recorded it.


class Bill(NamedTuple):
    """A cost that the harness recorded only as a total: that of a model's requests between two moments.

    It covers the thread's subagents too, and replaces any earlier bill with the same model and start.
    """

    model: str
    since_ms: int
    until_ms: int
    cost_usd: float


class Origin(NamedTuple):
    forked_from: str


class Name(NamedTuple):
    """The name that a person last gave the thread, for a store whose summary can miss it. None takes it away."""

    title: str | None


class Damage(NamedTuple):
    """A record that could not be read."""

    place: str  # Such as "byte 812".


class Restart(NamedTuple):
    """The cursor no longer fits: forget what came before, since the whole thread follows."""


class Cursor(NamedTuple):
    """The last item of a reading. Handed to the next, it yields only what is new. Small, and opaque to others."""

    value: Json


Item = Union[Entry, Spend, Bill, Origin, Name, Damage, Restart, Cursor]
