"""What a notice says. Titles and reasons may come from a sandbox, so each is cut and cleaned."""

from __future__ import annotations

import re
import time
from contextlib import suppress

from ...base.documents import Json
from ...places.place import Place
from ...places.sites import THREAD_ID, find_site
from ...threads.marks.names import name_of
from ...threads.summaries import summarise
from .watch import Event

MAX_TEXT = 120  # So that a whole notice stays within the 4,096 bytes that ntfy takes.
VERBS = {"waiting": "is waiting for you", "finished": "has finished", "failed": "has failed"}
BREAKS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


def describe(event: Event, host: str, place: Place) -> Json:
    run = event.run
    thread = run.thread if THREAD_ID.match(run.thread) else None
    title, harness, reason = _one_line(_read_title(run.store, thread)), _one_line(run.harness), _one_line(event.reason)
    name = _one_line(name_of(run.store, thread or run.id))
    who = f'"{name or title}"' if name or title else f"{harness} in {_one_line(run.directory)}"
    where = f"{host}:{place.sandbox}" if place.sandbox else host
    text = f"{who} on {where} {VERBS[event.kind]}{f': {reason}' if reason else ''}."
    about = {"title": title, "name": name, "thread": thread, "harness": harness, "sandbox": place.sandbox}
    return {**_notice(event.kind, text, host), **about, "reason": reason}


def describe_test(host: str) -> Json:
    return _notice("test", f"Notices from {host} arrive here.", host)


def _notice(event: str, text: str, host: str) -> Json:
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return {"v": 1, "event": event, "text": text, "at": at, "host": host}


def _read_title(store_key: str, thread: str | None) -> str | None:
    """A notice with no title is better than none."""
    with suppress(Exception):
        site = find_site(store_key)
        sighting = site.store.sight(thread) if thread else None
        return summarise(site, thread, sighting).title if thread and sighting else None
    return None


def _one_line(text: str | None) -> str | None:
    line = BREAKS.sub(" ", text or "").strip()
    return (line if len(line) <= MAX_TEXT else f"{line[: MAX_TEXT - 1]}…") or None
