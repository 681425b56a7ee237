"""Connects to a port on the container's loopback, and hands the connection to the helper; or nothing, if it is closed.

Usage: dial.py SOCKET PORT
"""

import array
import socket
import sys
from contextlib import suppress

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as helper:
        helper.connect(sys.argv[1])
        for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
            with suppress(OSError), socket.socket(family) as connection:
                connection.settimeout(10)
                connection.connect((address, int(sys.argv[2])))
                helper.sendmsg(
                    [b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [connection.fileno()]))]
                )
                break
