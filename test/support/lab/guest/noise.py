"""Writes a PNG of noise, which no harness can shrink enough to keep it inline, to the path that it is given."""

import os
import struct
import sys
import zlib

SIDE = 64


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


header = chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0))
pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + os.urandom(3 * SIDE) for _ in range(SIDE))))
with open(sys.argv[1], "wb") as file:
    file.write(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
