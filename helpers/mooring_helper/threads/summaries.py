"""A thread's summary as the client receives it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..base.errors import Refusal
from ..places.sites import MAX_PATH, Site
from ..stores import READERS_VERSION
from ..stores.base import Sighting, Summary
from ..stores.values import MAX_TIME_MS
from . import directories

if TYPE_CHECKING:
    from ..base import protocol


MAX_TITLE = 1000


def summarise(site: Site, thread: str, sighting: Sighting) -> Summary:
    summary = _as_stored(site, thread, sighting)
    return summary._replace(directory=directories.chosen(site, thread, summary.directory))


def _as_stored(site: Site, thread: str, sighting: Sighting) -> Summary:
    """One unreadable thread is still listed, and hides no other."""
    try:
        return site.store.summarise(thread, sighting)
    except Exception as error:
        reason = error.message if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
        return Summary(None, None, None, sighting.changed_ms, sighting.changed_ms, None, damage=reason)


def describe(site: Site, thread: str, sighting: Sighting) -> protocol.Summary:
    summary = summarise(site, thread, sighting)
    return {**_row(site, thread, sighting, summary), "file": summary.file[:MAX_PATH] if summary.file else None}


def describe_listed(site: Site, thread: str, sighting: Sighting, has_chosen_directory: bool) -> protocol.Listed:
    """A listing leaves the file out. It is the longest field, and only a launch needs it."""
    read = summarise if has_chosen_directory else _as_stored
    return _row(site, thread, sighting, read(site, thread, sighting))


def _row(site: Site, thread: str, sighting: Sighting, summary: Summary) -> protocol.Listed:
    title, directory, branch, created_ms, updated_ms, _, kind, archived, empty, parent, swept_ms, damage = summary
    return {
        "store": site.key,
        "id": thread,
        "stamp": f"{READERS_VERSION}:{sighting.stamp}",
        "title": title[:MAX_TITLE] if title else None,
        "directory": directory[:MAX_PATH] if directory else None,
        "branch": branch[:MAX_TITLE] if branch else None,
        "createdMs": _time(created_ms),
        "updatedMs": _time(updated_ms),
        "kind": kind,
        "archived": archived,
        "empty": empty,
        "parent": parent[:200] if parent else None,
        "sweptMs": swept_ms and _time(swept_ms),
        "damage": damage[:MAX_TITLE] if damage else None,
    }


def _time(ms: int) -> int:
    return int(ms) if 0 <= ms <= MAX_TIME_MS else 0 if ms < 0 else MAX_TIME_MS
