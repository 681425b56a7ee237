"""Requests that need nothing but the link."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING

from ..base.errors import Refusal
from ..wire.streams import Stream

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["connect"]

CONNECT_WAIT_S = 10


def connect(params: protocol.LinkConnect) -> Stream[protocol.LinkConnectReply]:
    """A connection to `port` on the host's loopback. Dev servers listen on either of its addresses."""
    port = int(params["port"])
    for address in ("127.0.0.1", "::1"):
        try:
            sock = socket.create_connection((address, port), CONNECT_WAIT_S)
        except OSError:
            continue
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return Stream({}, sock)
    raise Refusal("refused", f"Nothing listens on port {port} of the host's loopback.")
