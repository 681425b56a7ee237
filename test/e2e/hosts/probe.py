"""Requests that the link's tests add to the helper, as `ops/probe.py`."""

import itertools
import os
import socket
import sqlite3
import subprocess
import sys

from mooring_helper.base.documents import encode
from mooring_helper.base.errors import Refusal
from mooring_helper.wire.streams import Stream, lines, serve

__all__ = ["about", "big", "cat", "count", "fail", "farewell", "finish_later", "noisy", "progress"]

counted = [0]


def about(params):
    return {"pid": os.getpid(), "file": __file__, "python": sys.version, "encoding": sys.getfilesystemencoding()}


def big(params):
    return "x" * params["bytes"]


def fail(params):
    if params["how"] == "refusal":
        raise Refusal("held", "It is held.", {"kind": "retry"})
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

    return lines(None, (encode(number) + b"\n" for number in numbers()))


def progress(params):
    return counted[0]
