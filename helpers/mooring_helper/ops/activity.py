"""Telling a client when to look again, so that waiting costs the link nothing."""

from __future__ import annotations

import select
import socket
import time
from typing import TYPE_CHECKING

from ..places.sites import find_site
from ..threads.lookout import Lookout
from ..wire.streams import Stream, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["ahead", "follow"]

# A thread that is only in doubt shows in a full listing alone, so one is asked for now and then.
MAX_QUIET_S = 30.0


def follow(params: protocol.ActivityFollow) -> Stream[protocol.ActivityFollowReply]:
    """Sends a byte at once, and another whenever something has changed that a list of threads shows."""

    def send(sock: socket.socket) -> None:
        lookout, told_s = Lookout(), 0.0
        while True:
            if lookout.has_news() or time.monotonic() - told_s > MAX_QUIET_S:
                sock.sendall(b"\n")
                told_s = time.monotonic()
            if select.select([sock], [], [], lookout.pause_s)[0]:
                return

    return serve({}, send)


def ahead(params: protocol.ActivityAhead) -> protocol.ActivityAheadReply:
    from ..runs.turns import has_turn_ahead

    return {"hasTurn": has_turn_ahead(find_site(params["storeKey"]), params["run"])}
