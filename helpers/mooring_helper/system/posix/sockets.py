"""Unix sockets by their paths. A Mac has no sandbox that could put a link in a socket's place."""

from __future__ import annotations

import os
import socket
from contextlib import contextmanager
from typing import Iterator

from ...base.tree import Tree

MAX_ADDRESS_BYTES = 103


def listen(tree: Tree, path: str) -> socket.socket:
    server = socket.socket(socket.AF_UNIX)
    with _address(path) as address:
        server.bind(address)
    server.listen(128)
    return server


def connect(tree: Tree, path: str, timeout_s: float) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    try:
        client.settimeout(timeout_s)
        with _address(path) as address:
            client.connect(address)
    except OSError:
        client.close()
        raise
    return client


@contextmanager
def _address(path: str) -> Iterator[str]:
    """The path, or a short one that leads there through a link in a private folder."""
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield path
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as private:
        os.symlink(os.path.dirname(path), f"{private}/run")
        yield f"{private}/run/{os.path.basename(path)}"
