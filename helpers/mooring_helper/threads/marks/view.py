"""Marks as the client receives them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Container, Iterable, Mapping

from ...base.errors import Refusal
from ...leases.records import Run
from ...places.aliases import read_aliases
from ...places.place import Place
from ..occupancy import SAVED, Status
from .files import Address, Entries
from .names import Mark, read_marks
from .unread import is_unread, read_times

if TYPE_CHECKING:
    from ...base import protocol
    from ...plans.records import TrashEntry


class Marks:
    """The host's marks at one moment.

    Make it before looking at stores and runs, and ask it afterwards: then a run that shows its thread meanwhile has its
    name either way.
    """

    def __init__(self) -> None:
        self.damage: Refusal | None = None
        self._as_read: dict[Address, Mark] = {}
        try:
            self._as_read = read_marks()
        except Refusal as refusal:
            self.damage = refusal
        except OSError as error:
            self.damage = Refusal("store_unreadable", f"Names and pins cannot be read: {error}")

    def called(self, name: str) -> list[Address]:
        """The threads with that name. In place of a thread there may be the id of a run that has none."""
        return [address for address, mark in self._marks.items() if mark.name == name]

    def pinned(self) -> list[Address]:
        return [address for address, mark in self._marks.items() if mark.pinned]

    def describe(self, store_key: str, thread: str | None, run: Run | None = None) -> protocol.Marks:
        own = self._marks.get((store_key, thread or ""))
        if own is None and run and run.first_thread == (thread or ""):
            own = self._marks.get((store_key, run.id))
        name, pinned = own or Mark()
        on_screen = run if run and run.thread == (thread or "") else None
        unread = thread is not None and is_unread(self._times.get((store_key, thread), {}), on_screen)
        return {"name": name, "pinned": pinned, "unread": unread}

    def describe_store(
        self, store_key: str, saved: Container[str] | None, statuses: Mapping[str, Status], threadless: list[Status]
    ) -> list[protocol.MarkedThread]:
        """Those of its threads that have any mark. `saved` is None for a store that could not be scanned."""
        stored = {thread for key, thread in (*self._marks, *self._times) if key == store_key}
        threads = {thread for thread in stored if saved is None or thread in saved}.union(statuses)
        found = {thread: self.describe(store_key, thread, statuses.get(thread, SAVED).run) for thread in threads}
        found.update({run.id: self.describe(store_key, None, run) for _, _, run, _ in threadless if run})
        return [
            {"storeKey": store_key, "id": thread, "marks": marks}
            for thread, marks in sorted(found.items())
            if any(marks.values())
        ]

    def describe_entries(self, entries: Iterable[TrashEntry]) -> list[protocol.TrashEntry]:
        aliases = read_aliases(Place())
        return [
            {**entry.describe(), "marks": self.describe(aliases.get(entry.store, entry.store), entry.thread)}
            for entry in entries
        ]

    def entries_called(self, word: str) -> list[TrashEntry]:
        """What `entries_named` finds, and the entries of the threads that have this name."""
        from ...plans.records import entries_named, select_entries

        by_id, named, aliases = entries_named(word), self.called(word), read_aliases(Place())
        of_threads = [entry for thread in {one for _, one in named} for entry in select_entries("thread = ?", thread)]
        by_name = [entry for entry in of_threads if (aliases.get(entry.store, entry.store), entry.thread) in named]
        by_name.sort(key=lambda entry: -entry.ms)
        return list({entry.id: entry for entry in (*by_id, *by_name)}.values())

    @cached_property
    def _marks(self) -> dict[Address, Mark]:
        """A look at the stores may have found since that one has moved."""
        aliases = read_aliases(Place()) if self._as_read else {}
        return {(aliases.get(key, key), thread): mark for (key, thread), mark in self._as_read.items()}

    @cached_property
    def _times(self) -> Entries:
        """Read late, since a look at runs adds what it finds of those that are over."""
        return read_times()
