"""The source's side of a move."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import TYPE_CHECKING, Iterator

from ..base import ledger
from ..base.documents import Json
from ..base.errors import Obstacle, Refusal
from ..base.tree import Tree
from ..leases.lease import Owner
from ..leases.prompts import PromptQueue
from ..places.sites import Site, remember
from ..plans import parcels, rows
from ..plans.records import TrashEntry, advance, clear_away, drop_folder, find_entry, make_folder, select_entries, swap
from ..plans.recovery import is_stranded, regain, settle, settling
from ..threads import directories
from ..threads.marks.carrying import pack_marks
from ..trash.deleting import find_footprint, plan_removal
from ..trash.holding import hold, refuse_newcomers
from . import packing
from .packing import Part
from .stream import MoveStream

if TYPE_CHECKING:
    from ..base import protocol


COMMIT = b"c"


class Departure:
    """A leased thread as it was when the move began."""

    def __init__(self, site: Site, entry: TrashEntry) -> None:
        self.site = site
        self.entry = entry
        self.left_out: list[str] = []
        needs, own = site.store.move_needs(entry.thread), entry.manifest["paths"]
        paths = [*own, *needs.borrowed]
        files = [Part(f"files/{number}", site.place.tree, path) for number, path in enumerate(paths)]
        self._outgoing = f"{entry.folder}/outgoing"
        os.makedirs(self._outgoing, 0o700)
        archives = list(self._export_rows())
        self._parts = [*files, *archives]
        self._own = packing.survey(files[: len(own)], self.left_out)
        self._pieces = [*self._own, *packing.survey([*files[len(own) :], *archives], self.left_out)]
        self.size = sum(piece.size for piece in self._pieces)
        self.manifest = {
            "v": 1,
            "threads": entry.manifest["threads"],
            "paths": paths,
            "borrowed": list(range(len(own), len(paths))),
            "databases": entry.parcel.databases,
            "shared": entry.shared_tables,
            "notes": needs.notes,
            "pieces": self._pieces,
            "marks": pack_marks(site, entry.manifest["threads"]),
        }

    def carry(self, stream: MoveStream) -> None:
        """Sends the bytes, and commits on the client's word that the destination has staged them."""
        packing.send(self._parts, self._pieces, stream.send)
        if stream.receive(1) != COMMIT:
            raise Refusal("failed", "The move was broken off.")
        self._check_still_free()
        entry = self.entry
        parcels.take_out(self.site.place.tree, entry.parcel, entry.selections)
        refuse_newcomers(self.site, entry.manifest["threads"])
        # Compared once they are out of the store, where nothing can open them any more.
        if self.site.store.sight(entry.thread) is not None or not self._is_unchanged():
            raise packing.changed()
        drop_folder(self._outgoing)
        move = {**entry.manifest["move"], "committed": True}
        committed = entry._replace(manifest={**entry.manifest, "move": move})
        swap(committed, "departed", "move", f"to {entry.peer}")

    def _export_rows(self) -> Iterator[Part]:
        for number, path in enumerate(self.entry.parcel.databases):
            with self.site.place.tree.database(str(path)) as db:
                db.execute("BEGIN")
                rows.export(db, [one for one in self.entry.selections if one.database == path], self._archive(number))
            yield Part(f"rows/{number}", Tree(), self._archive(number))

    def _check_still_free(self) -> None:
        site, entry = self.site, self.entry
        refuse_newcomers(site, entry.manifest["threads"])
        refuse_parked(site, entry.thread)
        now = plan_removal(site, entry.thread, entry.manifest["threads"], entry.id, entry.client)
        if (now.manifest["paths"], now.selections) != (entry.manifest["paths"], entry.selections):
            raise packing.changed()

    def _is_unchanged(self) -> bool:
        parcel, shared = self.entry.parcel, self.entry.shared_tables
        taken = [Part(f"files/{n}", Tree(), f"{parcel.folder}/files/{n}") for n in range(len(parcel.paths))]
        return packing.contents(packing.survey(taken, [])) == packing.contents(self._own) and all(
            rows.digest(f"{parcel.folder}/rows/{number}", shared) == rows.digest(self._archive(number), shared)
            for number in range(len(parcel.databases))
        )

    def _archive(self, number: int) -> str:
        return f"{self._outgoing}/{number}"


@contextmanager
def depart(site: Site, thread: str, owner: Owner, peer: protocol.Peer, assume_stopped: bool) -> Iterator[Departure]:
    """Unless the block commits, the thread stays in its store and the verdict is no."""
    if find_entry(owner.id):
        raise Refusal("bad_usage", f"The move {owner.id} has been tried before.")
    remember(site)
    threads = find_footprint(site, thread).threads
    with hold(site, threads, owner, assume_stopped):
        refuse_parked(site, thread)
        entry = plan_removal(site, thread, threads, owner.id, owner.client)
        move = {"id": owner.id, "peer": peer, "committed": False}
        entry = advance(entry._replace(manifest={**entry.manifest, "move": move}), "leaving")
        with settling(site, entry):
            make_folder(entry)
            yield Departure(site, entry)


def decide(entry: TrashEntry) -> TrashEntry:
    """The entry with its final verdict. A move that has not committed yet never will."""
    if entry.state != "leaving":
        return entry
    if is_stranded(entry):
        # What had left the store waits in the trash for the sandbox to be restored.
        if os.path.isdir(f"{entry.folder}/files"):
            return swap(entry, "trashed")
        entry = swap(entry, "undone")
        clear_away(entry, "undone")
        return entry
    with regain(entry) as (site, current):
        return settle(site, current) if current.state == "leaving" else current


def confirm(entry: TrashEntry) -> TrashEntry:
    """The destination has done its part, so what stays here is an ordinary entry of the trash."""
    if entry.state != "departed":
        return entry
    directories.forget(entry.store, entry.thread)  # Should the thread come back, that move says where it runs.
    return _close(entry, entry.manifest)


def abandon(entry: TrashEntry, client: str) -> None:
    """The user says that the destination is gone for good. Should it return, it is told to drop its staged copy."""
    if entry.state == "departed":
        ledger.log_event(entry.store, entry.thread, "assume_lost", client, f"the copy that went to {entry.peer}")
        _close(entry, {**entry.manifest, "move": {**entry.manifest["move"], "abandoned": True}})


def _close(entry: TrashEntry, manifest: Json) -> TrashEntry:
    if is_stranded(entry):
        return swap(entry._replace(manifest=manifest), "trashed")
    with regain(entry) as (_, current):
        return swap(current._replace(manifest=manifest), "trashed") if current.state == "departed" else current


def former_directories(thread: str) -> list[str]:
    """Where the thread ran before it left this host, latest first. A sandbox's paths mean nothing here."""
    left = (entry.manifest for entry in select_entries("thread = ?", thread) if entry.has_moved)
    found = (one["summary"].get("directory") for one in left if one["site"]["sandbox"] is None)
    return [directory for directory in found if isinstance(directory, str)][:10]


def refuse_parked(site: Site, thread: str) -> None:
    waiting = [prompt for prompt in PromptQueue(site.place, site.key, thread).all() if prompt.state == "parked"]
    if waiting:
        raise Obstacle("would_lose_work", f"it has parked prompts ({len(waiting)}), which would stay behind")
