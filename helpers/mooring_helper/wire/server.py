"""Serves one client's requests, each in a thread, until the link ends."""

from __future__ import annotations

import io
import json
import os
import signal
import sys
import threading
from typing import TYPE_CHECKING

from ..base.documents import Json, encode
from ..base.errors import Refusal
from . import frames
from .failures import describe
from .streams import Stream

if TYPE_CHECKING:
    from .pump import Pump

HEARTBEAT_SECONDS = 2
# A client may be suspended for a while. One that is silent for this long has lost its network.
SILENCE_SECONDS = 600
HANDLER_GRACE_SECONDS = 60


def serve_link(source: io.BufferedReader, early: bytes) -> None:
    """Returns once the link has ended and the requests in progress are done. `early` holds frames read before."""
    # A handler, since children would inherit SIG_IGN.
    signal.signal(signal.SIGHUP, lambda *_: None)
    sender = frames.Sender(os.dup(1))
    # Neither a stray print nor a child process may touch the link, or hold it open.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.close(nowhere)
    Server(sender).run(io.BytesIO(early), source)


def dispatch(method: str, params: Json) -> object:
    module, _, function = method.partition(".")
    name = f"mooring_helper.ops.{module}"
    if module.isidentifier():
        try:
            __import__(name)
        except ModuleNotFoundError as error:
            if error.name != name:
                raise
    if function not in getattr(sys.modules.get(name), "__all__", ()):
        raise Refusal("unsupported", f"The helper has no method {method}.")
    return getattr(sys.modules[name], function)(params)


class Server:
    def __init__(self, sender: frames.Sender) -> None:
        self._sender = sender
        self._pumps: dict[int, Pump] = {}
        self._working = 0
        self._changed = threading.Condition()
        self._silent_seconds = 0

    def run(self, *sources: io.BufferedIOBase) -> None:
        threading.Thread(target=self._read, args=sources, daemon=True).start()
        threading.Thread(target=self._beat, daemon=True).start()
        while self._silent_seconds < SILENCE_SECONDS and not self._sender.ended.wait(10):
            self._silent_seconds += 10
        self._sender.ended.set()
        pumps = self._close_streams()
        with self._changed:
            self._changed.wait_for(lambda: self._working == 0)
        for pump in pumps + self._close_streams():
            pump.wait(HANDLER_GRACE_SECONDS)

    def _close_streams(self) -> list[Pump]:
        pumps = list(self._pumps.values())
        for pump in pumps:
            pump.close()
        return pumps

    def _beat(self) -> None:
        while not self._sender.ended.wait(HEARTBEAT_SECONDS):
            self._sender.send(frames.HEARTBEAT, 0)

    def _read(self, *sources: io.BufferedIOBase) -> None:
        try:
            for source in sources:
                for kind, ident, payload in frames.read_frames(source.read):
                    self._silent_seconds = 0
                    if kind == frames.CALL:
                        self._accept(ident, payload)
                    else:
                        pump = self._pumps.get(ident)
                        if pump:
                            pump.receive(kind, payload)
        finally:
            self._sender.ended.set()

    def _accept(self, ident: int, payload: bytes) -> None:
        with self._changed:
            if self._sender.ended.is_set():
                return
            try:
                threading.Thread(target=self._answer, args=(ident, payload), daemon=True).start()
                self._working += 1
            except RuntimeError as error:
                self._sender.send(frames.FAILED, ident, describe(error))

    def _answer(self, ident: int, payload: bytes) -> None:
        try:
            kind, reply = self._perform(ident, payload)
        except BaseException as error:
            kind, reply = frames.FAILED, describe(error)
        finally:
            # Before the reply is sent: on a dead link that may block for ever.
            with self._changed:
                self._working -= 1
                self._changed.notify_all()
        self._sender.send(kind, ident, reply)
        if kind == frames.OPENED:
            try:
                self._pumps[ident].run()
            except Exception as error:
                self._pumps[ident].close()
                self._sender.send(frames.FAILED, ident, describe(error))
            del self._pumps[ident]

    def _perform(self, ident: int, payload: bytes) -> tuple[int, bytes]:
        request = json.loads(payload)
        result = dispatch(request["method"], request["params"])
        reply = encode(result.reply if isinstance(result, Stream) else result)
        if len(reply) > frames.MAX_PAYLOAD_BYTES:
            limit = frames.MAX_PAYLOAD_BYTES >> 20
            raise Refusal("too_large", f"The answer to {request['method']} is over the limit of {limit} MiB.")
        if not isinstance(result, Stream):
            return frames.REPLY, reply
        from .pump import Pump

        self._pumps[ident] = Pump(ident, result, self._sender)
        return frames.OPENED, reply
