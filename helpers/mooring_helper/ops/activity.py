"""Telling a client when to look again, so that waiting costs the link nothing."""

from __future__ import annotations

import select
import socket
import time
from typing import TYPE_CHECKING

from ..base.errors import CannotTell
from ..places.place import all_places
from ..places.sites import discover, find_site
from ..threads.occupancy import Occupancy
from ..wire.streams import Stream, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["ahead", "follow"]

MIN_PAUSE_S, MAX_PAUSE_S = 0.25, 2.0
CPU_SHARE = 0.02
# A thread that is only in doubt shows in a full listing alone, so one is asked for now and then.
MAX_QUIET_S = 30.0


def follow(params: protocol.ActivityFollow) -> Stream[protocol.ActivityFollowReply]:
    """Sends a byte at once, and another whenever a live thread's state or activity has changed."""

    def send(sock: socket.socket) -> None:
        told, told_s = None, 0.0
        while True:
            before_s = time.thread_time()
            live = _live()
            pause_s = min(MAX_PAUSE_S, max(MIN_PAUSE_S, (time.thread_time() - before_s) / CPU_SHARE))
            if live != told or time.monotonic() - told_s > MAX_QUIET_S:
                sock.sendall(b"\n")
                told, told_s = live, time.monotonic()
            if select.select([sock], [], [], pause_s)[0]:
                return

    return serve({}, send)


def ahead(params: protocol.ActivityAhead) -> protocol.ActivityAheadReply:
    from ..runs.turns import has_turn_ahead

    return {"hasTurn": has_turn_ahead(find_site(params["storeKey"]), params["run"])}


def _live() -> set[tuple[object, ...]]:
    live: set[tuple[object, ...]] = set()
    for occupancy in map(Occupancy, all_places()):
        live.update((run, verdict.state) for run, verdict in occupancy.runs.items())
        for site in discover(occupancy.place, occupancy.table):
            try:
                for thread, status in occupancy.statuses(site, {}).items():
                    live.add((site.key, thread, status.state, status.describe(site.key, thread)["activity"]))
            except CannotTell:
                live.add((site.key,))
    return live
