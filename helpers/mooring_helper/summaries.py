"""A thread's summary as the client receives it."""

from __future__ import annotations

from .documents import Json
from .errors import Refusal
from .sites import MAX_PATH, Site
from .stores.base import Sighting, Summary
from .stores.values import MAX_TIME_MS

MAX_TITLE = 1000


def summarise(site: Site, thread: str, sighting: Sighting) -> Summary:
    """One unreadable thread is still listed, and hides no other."""
    try:
        return site.store.summarise(thread, sighting)
    except Exception as error:
        reason = error.message if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        return Summary(None, None, None, sighting.changed_ms, sighting.changed_ms, None, damage=reason)


def describe(site: Site, thread: str, sighting: Sighting) -> Json:
    summary = summarise(site, thread, sighting)
    return {
        "store": site.key,
        "id": thread,
        "stamp": sighting.stamp,
        "title": _clip(summary.title, MAX_TITLE),
        "directory": _clip(summary.directory, MAX_PATH),
        "branch": _clip(summary.branch, MAX_TITLE),
        "createdMs": _time(summary.created_ms),
        "updatedMs": _time(summary.updated_ms),
        "file": _clip(summary.file, MAX_PATH),
        "kind": summary.kind,
        "archived": summary.archived,
        "empty": summary.empty,
        "parent": _clip(summary.parent, 200),
        "sweptMs": summary.swept_ms and _time(summary.swept_ms),
        "damage": _clip(summary.damage, MAX_TITLE),
    }


def _clip(text: str | None, limit: int) -> str | None:
    return text[:limit] if text else None


def _time(ms: int) -> int:
    return max(0, min(int(ms), MAX_TIME_MS))
