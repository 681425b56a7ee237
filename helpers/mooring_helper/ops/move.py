"""The steps of a move, in the order in which a client calls them."""

from __future__ import annotations

import os
import socket
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..base.errors import Obstacle
from ..base.state import home
from ..leases.lease import Owner
from ..move import arriving, leaving, work
from ..move.stream import MoveStream, superseded
from ..places.place import find_place
from ..places.sites import find_site, make_site, remember
from ..plans.records import MOVING, TrashEntry, find_entry, select_entries
from ..system import machine
from ..system.writable import require_writable
from ..threads.marks.orphans import forget_marks
from ..threads.occupancy import Occupancy
from ..trash.deleting import find_footprint, refuse_dependants
from ..wire.streams import Stream, serve
from ..work.checkouts import Checkouts
from ..work.clones import main_checkout
from ..work.worktrees import worktree_path

if TYPE_CHECKING:
    from ..base import protocol


__all__ = [
    "add_worktree",
    "arrive",
    "conclude",
    "confirm",
    "decide",
    "destination",
    "leave",
    "origin",
    "pending",
    "unpack_work",
    "worktree_place",
]


def pending(params: protocol.MovePending) -> protocol.MovePendingReply:
    """The moves of a thread that this host has not seen to their end."""
    entries = select_entries(f"thread = ? AND state IN {MOVING}", params["id"])
    return [entry.manifest["move"]["id"] for entry in entries]


def origin(params: protocol.MoveOrigin) -> protocol.MoveOriginReply:
    """Refuses early what `leave` would refuse, so that no writer is stopped in vain."""
    require_writable()
    site = find_site(params["storeKey"])
    refuse_dependants(find_footprint(site, params["id"]))
    site.store.move_needs(params["id"])
    leaving.refuse_parked(site, params["id"])
    tree, directory = site.place.tree, params["directory"]
    checkout = Checkouts(tree).around(directory) if directory and os.path.isabs(directory) else None
    described: protocol.Checkout | None = None
    if checkout:
        main = checkout.root if site.place.sandbox else main_checkout(checkout.root)
        described = {"root": checkout.root, "main": main, "branch": checkout.branch}
    return {"account": machine.account_id(home()), "home": tree.real_path(site.place.home), "checkout": described}


def destination(params: protocol.MoveDestination) -> protocol.MoveDestinationReply:
    """The store that a harness launched in the place would use, made ready for a thread."""
    require_writable()
    place = find_place(params["sandbox"])
    site = make_site(place, params["harness"], place.environment())
    if (machine.account_id(home()), site.key) == (params["account"], params["storeKey"]):
        raise Obstacle("refused", f"it is in that store already, {site.store.path}")
    remember(site)
    Occupancy(place)
    arriving.refuse_present(site, [params["id"]])
    arriving.set_up(site)
    former = leaving.former_directories(params["id"])
    return {"site": site.describe(), "home": place.tree.real_path(place.home), "formerDirectories": former}


def worktree_place(params: protocol.MoveWorktreePlace) -> protocol.MoveWorktreePlaceReply:
    """Where a new worktree of that name would be."""
    work.free_name(params["name"])
    return {"path": worktree_path(params["name"])}


def leave(params: protocol.MoveLeave) -> Stream[protocol.MoveLeaveReply]:
    """Sends exactly `bytes` bytes, and commits when it is sent a `c`. The thread is held until the stream ends."""
    require_writable()
    site, owner, stack = (
        find_site(params["storeKey"]),
        Owner("move", params["move"], params["client"]["name"]),
        ExitStack(),
    )
    departure = stack.enter_context(leaving.depart(site, params["id"], owner, params["peer"], params["assumeStopped"]))

    def carry(sock: socket.socket) -> None:
        with stack:
            departure.carry(MoveStream(sock, departure.entry))

    return serve({"manifest": departure.manifest, "bytes": departure.size, "leftOut": departure.left_out[:20]}, carry)


def arrive(params: protocol.MoveArrive) -> Stream[protocol.MoveArriveReply]:
    """Takes what `leave` sends. The stream ends cleanly only if the thread is staged."""
    require_writable()
    site = find_site(params["storeKey"])
    return serve({}, lambda sock: arriving.stage(site, params, sock))


def unpack_work(params: protocol.MoveUnpackWork) -> Stream[protocol.MoveUnpackWorkReply]:
    entry = _require_staged(params["move"])
    return serve({"draft": entry.manifest["work"]["draft"]}, lambda sock: work.unpack(entry, params["script"], sock))


def add_worktree(params: protocol.MoveAddWorktree) -> protocol.MoveAddWorktreeReply:
    entry = _require_staged(params["move"])
    made = work.add_worktree(entry, params["clone"], params["name"], params["commit"], params["tree"])
    return {"warnings": made.warnings[:20]}


def decide(params: protocol.MoveDecide) -> protocol.MoveDecideReply:
    """The source's entry, with its verdict. Like the two below, it gives null on a host that had no such part."""
    entry = find_entry(params["move"])
    return leaving.decide(entry).describe() if entry and "move" in entry.manifest else None


def conclude(params: protocol.MoveConclude) -> protocol.MoveConcludeReply:
    entry = find_entry(arriving.arrival_id(params["move"]))
    if entry is None:
        return None
    entry = arriving.conclude(entry, params["committed"])
    if entry.state == "undone":
        forget_marks(entry.store, entry.thread)
    return entry.describe()


def confirm(params: protocol.MoveConfirm) -> protocol.MoveConfirmReply:
    entry = find_entry(params["move"])
    return leaving.confirm(entry).describe() if entry else None


def _require_staged(move: str) -> TrashEntry:
    entry = find_entry(arriving.arrival_id(move))
    if entry is None or entry.state != "staged":
        raise superseded()
    return entry
