"""Unix sockets, reached through /proc, whatever else was put in their folder."""

from __future__ import annotations

import errno
import os
import socket
import stat

from ...base.tree import Tree


def listen(tree: Tree, path: str) -> socket.socket:
    server = socket.socket(socket.AF_UNIX)
    with tree.folder(os.path.dirname(path)) as folder:
        server.bind(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    server.listen(128)
    return server


def connect(tree: Tree, path: str, timeout_s: float) -> socket.socket:
    """A link in the socket's place is refused: it could lead to the container engine."""
    with tree.folder(os.path.dirname(path)) as folder:
        fd = os.open(os.path.basename(path), os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
    client = socket.socket(socket.AF_UNIX)
    try:
        if not stat.S_ISSOCK(os.fstat(fd).st_mode):
            raise OSError(errno.ENOTSOCK, "Not a socket", path)
        client.settimeout(timeout_s)
        client.connect(f"/proc/self/fd/{fd}")
    except OSError:
        client.close()
        raise
    finally:
        os.close(fd)
    return client
