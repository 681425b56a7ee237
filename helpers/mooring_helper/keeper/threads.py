"""Keeps the run's leases in step with the threads that its harness has open."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Callable

from ..base.errors import Refusal
from ..leases.lease import BUSY, Lease, Owner, was_held_since
from ..places.place import Place
from ..stores.base import Store, Writer
from ..system.calls import FolderWatch
from ..system.processes import read_table
from .journal import Journal
from .loop import Loop

LOOK_AFTER_OUTPUT_S = 0.5
BUSY_WAIT_S = 0.25


class Threads:
    def __init__(self, loop: Loop, place: Place, store: Store, journal: Journal, first: Lease | None) -> None:
        self.on_look: Callable[[], None] = lambda: None
        self.on_conflict: Callable[[str], None] = lambda _: None
        self.activity_from: Callable[[str | None], str] = lambda evident: evident or ""
        self.has_shown_thread = False
        self._loop = loop
        self._place = place
        self.store = store
        self._journal = journal
        self._leases = {first.thread: first} if first else {}
        self._seen: set[str] = set()
        self._evident: str | None = None  # The activity that the harness's own evidence last gave.
        self._watch = FolderWatch()
        if self._watch.fd is not None:
            loop.readers[self._watch.fd] = self._ask_watch
        self._ask_watch()

    @property
    def current(self) -> str:
        return self._journal.run.thread

    @property
    def activity(self) -> str:
        return self._journal.run.activity

    def saw_output(self) -> None:
        """A harness that switches thread redraws, so a silent one need not be looked at."""
        self._loop.after(LOOK_AFTER_OUTPUT_S, self.look)

    def changed_ms(self) -> int:
        with suppress(OSError, Refusal):
            sighting = self.store.sight(self._journal.run.thread) if self._journal.run.thread else None
            return sighting.changed_ms if sighting else 0
        return 0

    def may_have_left(self) -> bool:
        """Whether a harness that shows no thread may have gone on to another.

        It may if another thread of its directory has changed, under no lease, since its own did.
        """
        if self.store.shows_threads:
            return False
        run = self._journal.run
        changed = self.store.changed_since(run.directory, max(run.started_ms, self.changed_ms() + 1))
        changed.pop(run.thread, None)
        return not all(was_held_since(self._place, run.store, thread, at_ms) for thread, at_ms in changed.items())

    def look(self) -> None:
        self._watch.cover(self.store.watched_folders())
        try:
            self._follow(self.store.evidence(read_table()).writers)
        except (OSError, Refusal):
            return  # A failed look frees nothing.
        self.on_look()

    def has_other_writer(self, assume_stopped: bool) -> bool:
        """Whether something outside this run has its thread open, or that cannot be told."""
        run = self._journal.run
        try:
            writers, doubts = self.store.evidence(read_table())
        except (OSError, Refusal):
            return True
        outside = [w for w in writers if not w.process or w.process.session != run.keeper_pid]
        in_doubt = not assume_stopped and any(doubt.thread == run.thread for doubt in doubts)
        return in_doubt or any(writer.thread == run.thread for writer in outside)

    def release_all(self) -> None:
        self._loop.cancel(self.look)
        self._loop.cancel(self._ask_watch)
        for lease in self._leases.values():
            with suppress(OSError):
                lease.release()

    def _ask_watch(self) -> None:
        if self._watch.has_changed():
            self._loop.after(0.002, self.look)
        if self._watch.ask_every_s:
            self._loop.after(self._watch.ask_every_s, self._ask_watch)

    def _follow(self, writers: list[Writer]) -> None:
        run = self._journal.run
        if run.mode in ("join", "gate"):
            activity = next((w.activity for w in writers if w.thread == run.thread and w.job), None)
            self._journal.update(activity=self.activity_from(activity))
            return
        # Tools run in sessions of their own, so a harness that the agent itself starts is not taken for ours.
        ours = [w for w in writers if w.process and w.process.session == run.keeper_pid and w.evidence != "argv"]
        others = {w.thread for w in writers if w.process and w.process.session != run.keeper_pid}
        opened = {writer.thread for writer in ours}
        for thread in opened - self._leases.keys():
            self._enter(thread, thread in others)
        self._seen |= opened
        # Until the harness shows the thread that it was launched for, it may still be in a start-up dialog.
        shown = [
            w for w in ours if w.current and w.thread in self._leases and (not run.thread or run.thread in self._seen)
        ]
        if not shown:
            self._guess()
            self._journal.update(activity=self.activity_from(self._evident))
            return
        current = next((w for w in shown if w.thread == run.thread), shown[-1])
        self.has_shown_thread = True
        self._evident = current.activity
        self._journal.update(thread=current.thread, activity=self.activity_from(self._evident))
        for thread in (self._leases.keys() & self._seen) - opened:
            self._leases.pop(thread).release()
            self._journal.event("leave", None, f"the harness went on to {current.thread}", thread)

    def _guess(self) -> None:
        run = self._journal.run
        if not run.thread and not self.store.shows_threads:
            for thread in reversed(self.store.made_since(run.directory, run.started_ms)):
                if self._take(thread) is None:
                    self._journal.update(thread=thread)
                    return

    def _enter(self, thread: str, has_other_writer: bool) -> None:
        refusal = "another process is writing it" if has_other_writer else self._take(thread)
        if refusal and not self.store.refuses_second_writer:
            self.on_conflict(f"it switched to thread {thread}, and {refusal}")

    def _take(self, thread: str) -> str | None:
        run, lease = self._journal.run, Lease(self._place, self._journal.run.store, thread)
        deadline = time.monotonic() + BUSY_WAIT_S
        while True:
            held = lease.take(Owner("run", run.id, run.client))
            if held is not BUSY or time.monotonic() > deadline:
                break
            time.sleep(0.005)
        if held:
            return held.reason or "another run holds it"
        self._leases[thread] = lease
        self._journal.event("open", run.client, None, thread)
        return None
