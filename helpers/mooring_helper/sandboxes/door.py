"""A socket in a sandbox's `run/`, on which the helper waits for one program that it has had started inside."""

from __future__ import annotations

import os
import socket
from contextlib import suppress

from ..errors import Refusal
from ..tree import Tree
from .folder import RUN

WAIT_S = 60.0


class Door:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._name = f"door-{os.urandom(8).hex()}"
        self.path = f"{RUN}/{self._name}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.settimeout(WAIT_S)
        with tree.folder(RUN) as folder:
            self._listener.bind(f"/proc/self/fd/{folder}/{self._name}")
        self._listener.listen(1)

    def accept(self) -> socket.socket:
        try:
            visitor = self._listener.accept()[0]
        except socket.timeout:
            raise Refusal("failed", "A program that was started in the sandbox never called back.") from None
        visitor.settimeout(WAIT_S)
        return visitor

    def close(self) -> None:
        self._listener.close()
        with suppress(OSError), self._tree.folder(RUN) as folder:
            os.unlink(self._name, dir_fd=folder)
