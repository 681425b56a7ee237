"""Reaching a port inside a container, even one that listens on its loopback only or has no network."""

from __future__ import annotations

import array
import os
import socket
from contextlib import closing, suppress

from ..base.errors import Refusal
from ..places.sandbox.place import find_sandbox
from ..places.sandbox.tools import inside_command
from .rendezvous import Rendezvous


def connect_port(name: str, port: int) -> socket.socket:
    """A blocking socket that is connected to the port on the sandbox's loopback."""
    sandbox = find_sandbox(name)
    if not sandbox.look().all:
        raise Refusal("failed", f"The sandbox {name} is not running.", {"kind": "start_sandbox"})
    with closing(Rendezvous(sandbox.tree)) as rendezvous:
        sandbox.execute([*inside_command("dial"), rendezvous.path, str(port)], {}, "/")
        with rendezvous.accept() as caller:
            descriptors = array.array("i")
            room = socket.CMSG_LEN(descriptors.itemsize)
            for _, kind, data in caller.recvmsg(1, room, socket.MSG_CMSG_CLOEXEC)[1]:
                if kind == socket.SCM_RIGHTS:
                    descriptors.frombytes(data)
    for fd in descriptors:
        with suppress(OSError):
            connection = socket.socket(fileno=fd)
            connection.setblocking(True)
            return connection
        os.close(fd)
    raise Refusal("refused", f"Nothing listens on port {port} in the sandbox {name}.")
