"""The run's SSH agent: that of the client in control, or else the one that the run started with."""

from __future__ import annotations

import os
from contextlib import suppress

from .connection import Connection

MAX_ADDRESS_BYTES = 103


class SshAgent:
    """A forwarded agent's socket lasts only as long as its login, so the harness is given a link that can be moved."""

    def __init__(self, folder: str, env: dict[str, str], follows_clients: bool) -> None:
        self._link = f"{folder}/agent"
        self._first = env.get("SSH_AUTH_SOCK", "")
        self._lender: Connection | None = None
        self._is_linked = follows_clients and len(os.fsencode(self._link)) <= MAX_ADDRESS_BYTES
        if self._is_linked:
            self._point_to(self._first)
            env["SSH_AUTH_SOCK"] = self._link

    def borrow(self, lender: Connection, socket: object) -> None:
        if self._is_linked and isinstance(socket, str):
            self._lender = lender
            self._point_to(socket)

    def give_back(self, connection: Connection) -> None:
        if connection is self._lender:
            self._lender = None
            self._point_to(self._first)

    def _point_to(self, socket: str) -> None:
        with suppress(OSError):
            os.symlink(socket or "no-agent", f"{self._link}.new")
            os.rename(f"{self._link}.new", self._link)
