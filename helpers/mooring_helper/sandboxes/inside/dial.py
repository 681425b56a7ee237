"""Connects to a port on the container's loopback, and hands the connection to the helper.

Usage: dial.py DOOR PORT
"""

import array
import socket
import sys

if __name__ == "__main__":
    try:
        connection = socket.create_connection(("localhost", int(sys.argv[2])), timeout=10)
    except OSError as error:
        sys.exit(f"port {sys.argv[2]}: {error.strerror or error}")
    with socket.socket(socket.AF_UNIX) as door:
        door.connect(sys.argv[1])
        door.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [connection.fileno()]))])
