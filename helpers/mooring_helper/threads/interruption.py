"""Which threads had a run that neither exited nor was stopped, and have had no other since."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from ..base.errors import Refusal
from ..leases.launches import Launch, forget_launch, read_launches, was_interrupted, write_launch
from ..leases.liveness import is_earlier_boot, judge_run
from ..places.sites import THREAD_ID, Site
from ..system.writable import read_only_reason

# The log also tells what clients of earlier releases did, which know nothing of launches.
LATER_EVENT = """
    SELECT 1 FROM events WHERE store = ? AND thread = ? AND ms >= ? AND run IS NOT ?
    AND (action IN ('stop', 'open') OR (action = 'start' AND detail = 'interactive run')) LIMIT 1
"""


def interrupted_threads(site: Site) -> dict[str, Launch]:
    """The launch of each. Those that can no longer matter are cleared away. The thread may have a writer again."""
    found: dict[str, Launch] = {}
    for launch in _launches_of(site):
        with suppress(OSError, Refusal, sqlite3.Error):  # What cannot be told now is left for a later look.
            if not launch.interrupted_thread and not _is_over(site, launch):
                continue
            thread = launch.interrupted_thread or _settle(site, launch)
            if thread and site.store.sight(thread) and not _is_superseded(site, launch, thread):
                if thread in found:
                    forget_launch(found[thread].run)
                found[thread] = launch
            else:
                forget_launch(launch.run)
    return found


def forget_interruption(site: Site, thread: str) -> None:
    launch = interrupted_threads(site).get(thread)
    if launch:
        forget_launch(launch.run)


def _launches_of(site: Site) -> list[Launch]:
    with suppress(OSError):
        keys = site.keys
        return [launch for launch in read_launches() if launch.store in keys]
    return []


def _is_over(site: Site, launch: Launch) -> bool:
    """A run that is over looks live for as long as its lock is held, as by another command that is clearing it away."""
    state, _, run = judge_run(site.place, launch.run)
    return state == "gone" or (run is not None and (run.phase == "ended" or is_earlier_boot(run.boot, run.machine)))


def _settle(site: Site, launch: Launch) -> str:
    """The thread that a run which is gone was interrupted on, if it was."""
    from .history import finished_run

    run = finished_run(site.place, launch.run)
    if run is None or not was_interrupted(run) or not THREAD_ID.match(run.thread):
        return ""
    if not read_only_reason():
        with suppress(OSError):
            write_launch(launch._replace(interrupted_thread=run.thread))
    return run.thread


def _is_superseded(site: Site, launch: Launch, thread: str) -> bool:
    from ..base import ledger

    return any(ledger.query_if_sound(LATER_EVENT, key, thread, launch.started_ms, launch.run) for key in site.keys)
