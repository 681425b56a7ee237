"""A socket in a sandbox's `run/`, on which the helper waits for one program that it has had started inside."""

from __future__ import annotations

import os
import socket
from contextlib import suppress

from ..base.errors import Refusal
from ..base.tree import Tree
from ..places.sandbox.folder import RUN
from ..system import sockets

WAIT_S = 60.0


class Rendezvous:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._name = f"rendezvous-{os.urandom(8).hex()}"
        self.path = f"{RUN}/{self._name}"
        self._listener = sockets.listen(tree, self.path)
        self._listener.settimeout(WAIT_S)

    def accept(self) -> socket.socket:
        try:
            caller = self._listener.accept()[0]
        except socket.timeout:
            raise Refusal("failed", "A program that was started in the sandbox never called back.") from None
        caller.settimeout(WAIT_S)
        return caller

    def close(self) -> None:
        self._listener.close()
        with suppress(OSError), self._tree.folder(RUN) as folder:
            os.unlink(self._name, dir_fd=folder)
