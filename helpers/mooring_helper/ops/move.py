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
from ..plans.records import MOVING, find_entry, select_entries
from ..system import machine
from ..system.writable import require_writable
from ..threads.occupancy import Occupancy
from ..trash.deleting import find_footprint, refuse_dependants
from ..wire.streams import Stream, serve
from ..work.checkouts import Checkouts

if TYPE_CHECKING:
    from ..base import protocol


__all__ = [
    "arrive",
    "conclude",
    "confirm",
    "decide",
    "destination",
    "leave",
    "origin",
    "pack_work",
    "pending",
    "unpack_work",
    "vacancy",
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
    return {
        "account": machine.account_id(home()),
        "home": tree.real_path(site.place.home),
        "checkout": {"root": checkout.root, "remote": checkout.remote, "branch": checkout.branch} if checkout else None,
    }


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
    return {"site": site.describe(), "home": place.tree.real_path(place.home)}


def vacancy(params: protocol.MoveVacancy) -> protocol.MoveVacancyReply:
    """The first of `paths` that is missing or empty."""
    paths = (os.path.realpath(os.path.join(home(), os.path.expanduser(path))) for path in params["paths"])
    return {"path": next(filter(work.is_vacant, paths), None)}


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


def pack_work(params: protocol.MovePackWork) -> Stream[protocol.MovePackWorkReply]:
    return serve({}, lambda sock: work.pack(params["directory"], params["script"], sock))


def unpack_work(params: protocol.MoveUnpackWork) -> Stream[protocol.MoveUnpackWorkReply]:
    entry = find_entry(arriving.arrival_id(params["move"]))
    if entry is None or entry.state != "staged":
        raise superseded()
    return serve({}, lambda sock: work.unpack(entry, params["script"], params["remote"], sock))


def decide(params: protocol.MoveDecide) -> protocol.MoveDecideReply:
    """The source's entry, with its verdict. Like the two below, it gives null on a host that had no such part."""
    entry = find_entry(params["move"])
    return leaving.decide(entry).describe() if entry and "move" in entry.manifest else None


def conclude(params: protocol.MoveConclude) -> protocol.MoveConcludeReply:
    entry = find_entry(arriving.arrival_id(params["move"]))
    return arriving.conclude(entry, params["committed"]).describe() if entry else None


def confirm(params: protocol.MoveConfirm) -> protocol.MoveConfirmReply:
    entry = find_entry(params["move"])
    return leaving.confirm(entry).describe() if entry else None
