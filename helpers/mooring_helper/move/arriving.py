"""The destination's side of a move. What the source says of the thread is checked before any of it is used."""

from __future__ import annotations

import errno
import os
import socket
from typing import TYPE_CHECKING, Any

from ..base.documents import Json
from ..base.errors import Obstacle, Refusal
from ..base.state import now_ms
from ..leases.lease import Owner
from ..places.sites import THREAD_ID, Site
from ..plans import parcels, rows
from ..plans.records import TrashEntry, advance, clear_away, find_entry, make_folder, swap
from ..plans.recovery import is_stranded, regain, settle, settling
from ..stores.base import Parcel
from ..threads.marks.carrying import unpack_marks
from ..trash.holding import hold
from . import packing, work
from .packing import Piece, malformed
from .stream import MoveStream

if TYPE_CHECKING:
    from ..base import protocol


MAX_PARTS = 5000


def arrival_id(move: str) -> str:
    """A move into or out of a sandbox has both of its entries in one ledger."""
    return f"{move}in"


def set_up(site: Site) -> None:
    command = site.store.set_up_command()
    if command:
        try:
            site.place.execute(command, {**site.place.environment(), **site.store.env}, site.place.home)
        except Refusal as refusal:
            message = f"{site.harness} must make its database at the destination first, but {refusal.message}"
            raise Refusal("failed", message, {"kind": "install_harness", "harness": site.harness}) from refusal


def refuse_present(site: Site, threads: list[str]) -> None:
    for thread in threads:
        if site.store.sight(thread) is not None:
            raise Obstacle("occupied", f"the destination already has a thread {thread}, which is never overwritten")


def stage(site: Site, request: protocol.MoveArrive, sock: socket.socket) -> None:
    """Returns once a verified copy is on disk and nothing stands in its way. Until then it leaves nothing behind."""
    manifest, owner = request["manifest"], Owner("move", arrival_id(request["move"]), request["client"]["name"])
    threads, pieces = _check(manifest, request["id"]), packing.parse_pieces(manifest.get("pieces"))
    parts = {f"files/{n}" for n in range(len(manifest["paths"]))} | {
        f"rows/{n}" for n in range(len(manifest["databases"]))
    }
    if parts != {piece.name for piece in pieces if piece.name.count("/") == 1}:
        raise malformed("list of files")
    if sum(piece.size for piece in pieces) != request["bytes"]:
        raise malformed("size")
    if find_entry(owner.id):
        raise Refusal("bad_usage", f"The move {request['move']} has been tried before.")
    with hold(site, threads, owner):
        refuse_present(site, threads)
        entry = advance(_plan(site, request, owner, threads), "arriving")
        with settling(site, entry):
            make_folder(entry)
            _require_room(entry.folder, pieces)
            packing.receive(entry.folder, pieces, MoveStream(sock, entry).receive)
            parcel = _adapt(site, entry, manifest, request["directory"])
            parcels.rehearse(site.place.tree, parcel, manifest["shared"])
            # Now, since a client of any release may be the one to finish the move.
            unpack_marks(site, threads, manifest.get("marks"))
            placed = {"paths": parcel.paths, "databases": parcel.databases, "shared": manifest["shared"]}
            swap(entry._replace(manifest={**entry.manifest, **placed}), "staged")


def conclude(entry: TrashEntry, committed: bool) -> TrashEntry:
    """Publishes or drops the staged copy, by the source's verdict."""
    if entry.state in ("staged", "undone") and not committed:
        work.discard(entry)
    if entry.state in ("restored", "undone"):
        return entry
    if is_stranded(entry):
        # There is nowhere to publish it, and the source still has the whole thread.
        entry = swap(entry, "undone")
        clear_away(entry, "undone")
        return entry
    with regain(entry) as (site, current):
        if current.state == "publishing" and not committed and site.store.sight(current.thread) is None:
            current = advance(current, "arriving")  # The source has given up on it.
        if current.state == "staged":
            current = advance(current, "publishing" if committed else "arriving")
        return settle(site, current) if current.state in ("publishing", "arriving") else current


def _check(manifest: Any, thread: str) -> list[str]:
    if not isinstance(manifest, dict) or manifest.get("v") != 1 or not isinstance(manifest.get("notes"), dict):
        raise malformed("description")
    for name, kind in {"threads": str, "paths": str, "databases": str, "shared": str, "borrowed": int}.items():
        items = manifest.get(name)
        if not isinstance(items, list) or len(items) > MAX_PARTS or any(type(item) is not kind for item in items):
            raise malformed(f"list of {name}")
    threads: list[str] = list(dict.fromkeys(manifest["threads"]))
    if threads[:1] != [thread] or not all(map(THREAD_ID.match, threads)):
        raise malformed("id")
    return threads


def _plan(site: Site, request: protocol.MoveArrive, owner: Owner, threads: list[str]) -> TrashEntry:
    manifest = {
        "v": 1,
        "site": site.describe(),
        "summary": {**request["summary"], "store": site.key, "title": None},
        "threads": threads,
        "remains": [],
        "bytes": request["bytes"],
        "move": {"id": request["move"], "peer": request["peer"], "committed": False},
        "work": work.plan(request["work"], owner.id) if request["work"] else None,
    }
    return TrashEntry(owner.id, "arriving", site.key, threads[0], now_ms(), owner.client, manifest)


def _require_room(folder: str, pieces: list[Piece]) -> None:
    disk, size = os.statvfs(folder), sum(piece.size for piece in pieces)
    if disk.f_blocks and size > disk.f_bavail * disk.f_frsize:
        raise OSError(errno.ENOSPC, f"There is no room for the thread's {size:,} bytes", os.path.dirname(folder))


def _adapt(site: Site, entry: TrashEntry, manifest: Json, directory: str) -> Parcel:
    for number in range(len(manifest["databases"])):
        if not rows.is_plain(f"{entry.folder}/rows/{number}"):
            raise malformed("database")
    parcel = Parcel(entry.folder, manifest["paths"], manifest["databases"], manifest["borrowed"])
    parcel = site.store.adapt(parcel, entry.thread, directory, manifest["notes"])
    for number, path in enumerate(parcel.databases):
        if path:
            with site.place.tree.database(path) as db:
                rows.narrow(f"{entry.folder}/rows/{number}", db)
    return parcel
