"""Requests that the link's tests add to the helper, as `ops/probe.py`."""

import io
import itertools
import os
import random
import socket
import sqlite3
import subprocess
import sys

from mooring_helper.errors import Refusal
from mooring_helper.wire import frames
from mooring_helper.wire.streams import Stream, json_lines, serve

__all__ = ["about", "big", "cat", "count", "fail", "farewell", "finish_later", "fuzz", "noisy", "progress"]

counted = [0]


def about(params):
    return {"pid": os.getpid(), "file": __file__, "python": sys.version, "encoding": sys.getfilesystemencoding()}


def big(params):
    return "x" * params["bytes"]


def fail(params):
    if params["how"] == "refusal":
        raise Refusal("held", "It is held.", "Wait.")
    if params["how"] == "sqlite":
        sqlite3.connect(":memory:").executescript("pragma max_page_count=1; create table t(a)")
    if params["how"] == "disk":
        os.write(os.open("/dev/full", os.O_WRONLY), b"x")
    raise KeyError("a bug")


def noisy(params):
    print("\xff" * 99, flush=True)
    return subprocess.call(["sh", "-c", "printf '\\377%099d'; cat"])


def finish_later(params):
    with open("gate") as gate, open("finished", "w") as finished:
        finished.write(gate.read())


def cat(params):
    def copy(sock):
        for chunk in iter(lambda: sock.recv(1 << 16), b""):
            sock.sendall(chunk)
        sock.sendall(b"end")

    return serve(None, copy)


def farewell(params):
    ours, theirs = socket.socketpair()
    ours.sendall(b"never read")
    theirs.sendall(b"last words")
    theirs.close()
    return Stream(None, ours)


def count(params):
    def numbers():
        counted[0] = 0
        try:
            for number in itertools.islice(itertools.count(), params.get("then_fail")):
                counted[0] = number
                yield str(number).rjust(1000)
            raise Refusal("store_unreadable", "It broke midway.")
        finally:
            counted[0] = -1

    return json_lines(None, numbers())


def progress(params):
    return counted[0]


def fuzz(params):
    """Damages frames at random. Gives how often the reader yielded anything but a start of its input."""
    dice, wrong = random.Random(7), 0

    def encode(kind, ident, payload):
        return bytes((255, kind)) + ident.to_bytes(4, "big") + len(payload).to_bytes(4, "big") + payload

    for _ in range(2000):
        sent = [(dice.randrange(256), dice.getrandbits(32), bytes(dice.randrange(30))) for _ in range(5)]
        data = bytearray(b"".join(encode(*frame) for frame in sent))
        wrong += list(frames.read_frames(io.BufferedReader(io.BytesIO(data), dice.randint(1, 40)).read)) != sent
        data[dice.randrange(len(data))] = dice.randrange(256)
        del data[dice.randrange(len(data)) :]
        wrong += not data.startswith(b"".join(encode(*frame) for frame in frames.read_frames(io.BytesIO(data).read)))
    return wrong
