"""What the keeper writes down: the run's record, and events that the helper later copies to the ledger."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, Callable

from ..base.documents import Json, encode
from ..base.state import now_ms
from ..leases.endings import LastScreen, write_ending
from ..leases.records import Run, run_folder, write_run
from ..places.place import Place


class Journal:
    """A full disk must not stop an agent, so failures are let pass. Liveness never rests on these writes."""

    def __init__(self, place: Place, run: Run) -> None:
        self.run = run
        self.on_thread: Callable[[], None] = lambda: None
        self.threads = [run.thread] if run.thread else []  # Each that has been on screen, the latest last.
        self._place = place

    def update(self, **fields: Any) -> None:
        changed = self.run._replace(**fields)
        changed = changed._replace(first_thread=changed.first_thread or self.run.thread or changed.thread)
        if changed.activity != self.run.activity:
            changed = changed._replace(activity_ms=now_ms())
        if (self.run.activity, changed.activity) == ("working", "idle"):
            changed = changed._replace(finished_ms=now_ms())
        if self.run.controller and not changed.controller and "seen_ms" not in fields:
            changed = changed._replace(seen_ms=now_ms())
        if changed != self.run:
            earlier, self.run = self.run, changed
            with suppress(OSError):
                write_run(self._place, changed, sync=False)
            if changed.thread != earlier.thread:
                self.threads = [*(one for one in self.threads if one != changed.thread), changed.thread]
                self.on_thread()

    def ending(self, outcome: Json, screen: LastScreen, is_saved: bool) -> None:
        with suppress(OSError):
            write_ending(self._place, self.run, outcome, screen, is_saved, self.threads)

    def event(self, action: str, client: str | None = None, detail: str | None = None, thread: str = "") -> None:
        line = {"ms": now_ms(), "action": action, "client": client, "detail": detail}
        with suppress(OSError):
            path = f"{run_folder(self._place, self.run.id)}/events.jsonl"
            with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
                file.write(encode({**line, "thread": thread or self.run.thread}) + b"\n")
