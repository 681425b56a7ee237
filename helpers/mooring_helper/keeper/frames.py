"""The keeper's wire format: a type byte, a 32-bit length, and a payload.

A connection opens with a MESSAGE naming `v` and `op`. `status` and `stop` keep their meaning in every version.
The kinds from BRIEF on pass only between a keeper and a viewer that opened with `paced`: see `pacing.py`.
"""

from __future__ import annotations

import socket
import struct

from ..base.documents import Json, encode, parse_object

VERSION = 1
MESSAGE, BYTES, REPLAY = 0, 1, 2
BRIEF = 3  # A byte that says whether a WHOLE follows, then the payload of a REPLAY, deflated.
WHOLE = 4  # A piece of the deflated replay that the last BRIEF is the end of. An empty piece is the last.
RECEIPT = 5  # How many more bytes have arrived. A viewer counts all that it is sent; a keeper counts keys.
COUNT = struct.Struct(">I")
HEADER = struct.Struct(">BI")
SEGMENT = struct.Struct(">HHI")  # rows, columns, length
MAX_PAYLOAD = 4 << 20


def frame(kind: int, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def message(document: Json) -> bytes:
    return frame(MESSAGE, encode(document))


def replay(segments: list[tuple[int, int, bytearray]], partial: bool) -> bytes:
    """Joined once, header and all: each further copy would add the buffer's size to the keeper's peak memory."""
    parts = replay_parts(segments, partial)
    return b"".join([HEADER.pack(REPLAY, sum(map(len, parts))), *parts])


def replay_parts(segments: list[tuple[int, int, bytearray]], partial: bool) -> list[bytes | bytearray]:
    parts: list[bytes | bytearray] = [bytes([partial])]
    for rows, cols, data in segments:
        parts += SEGMENT.pack(rows, cols, len(data)), data
    return parts


def receive_message(sock: socket.socket) -> Json:
    """The next frame of a blocking socket, which must be a message. Raises OSError otherwise."""
    kind, length = HEADER.unpack(_receive(sock, HEADER.size))
    document = parse_object(_receive(sock, length)) if kind == MESSAGE and length <= MAX_PAYLOAD else None
    if document is None:
        raise ConnectionError("the keeper's answer is not understood")
    return document


def _receive(sock: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        chunk = sock.recv(length - len(data))
        if not chunk:
            raise ConnectionError("the keeper closed the connection")
        data += chunk
    return data
