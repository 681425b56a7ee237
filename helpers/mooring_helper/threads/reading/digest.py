"""What a whole conversation comes to: its model, the files that it touched, and its last words."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Sequence

from ...base.errors import Refusal
from ...stores.base import Store
from ...stores.jsonl import MAX_DAMAGE
from ...stores.transcript import Damage, Entry, Name, Origin
from .entries import MAX_FILES, clipped, items

if TYPE_CHECKING:
    from ...base import protocol


MAX_LAST = 200
MAX_LAST_TEXT = 32 << 10
MAX_SUBAGENTS = 1000


class Digest(NamedTuple):
    model: str | None  # That of the last reply.
    files: list[str]  # Written or edited with the harness's own tools, in the order of first touch.
    forked_from: str | None
    entries: int
    last: list[Entry]  # Prompts and messages only.
    name: str | None = None
    damage: Sequence[str] = ()


def digest(store: Store, thread: str, last: int = 0) -> Digest:
    """A thread that has no transcript yet has an empty digest."""
    sighting = store.sight(thread)
    if sighting is None:
        return Digest(None, [], None, 0, [])
    model = forked_from = name = None
    damage: list[str] = []
    files: dict[str, None] = {}
    words: deque[Entry] = deque(maxlen=min(last, MAX_LAST))
    entries = 0
    for item in items(store, thread, sighting, None):
        if isinstance(item, Origin):
            forked_from = item.forked_from
        elif isinstance(item, Name):
            name = item.title
        elif isinstance(item, Damage) and len(damage) < MAX_DAMAGE:
            damage.append(item.place)
        elif isinstance(item, Entry):
            entries += 1
            model = item.model or model
            files.update(dict.fromkeys(item.files[: MAX_FILES - len(files)]))
            if item.kind in ("prompt", "message"):
                words.append(item._replace(text=clipped(item.text, MAX_LAST_TEXT)))
    return Digest(model, list(files), forked_from, entries, list(words), name, damage)


def subagents(store: Store, thread: str) -> list[protocol.Subagent]:
    """The threads that `thread` started, and those that they started; each comes after its parent."""
    sightings = store.scan([])
    if thread not in sightings:
        return []
    born_ms = store.summarise(thread, sightings[thread]).created_ms
    children: dict[str | None, list[protocol.Subagent]] = {}
    for other, sighting in sorted(sightings.items(), key=lambda pair: pair[1].changed_ms):
        if other != thread and sighting.changed_ms >= born_ms:
            with suppress(OSError, Refusal):
                summary = store.summarise(other, sighting)
                child: protocol.Subagent = {"id": other, "parent": summary.parent or "", "title": summary.title}
                children.setdefault(summary.parent, []).append(child)
    found = children.pop(thread, [])
    for child in found:
        found.extend(children.pop(child["id"], []))
    return found[:MAX_SUBAGENTS]
