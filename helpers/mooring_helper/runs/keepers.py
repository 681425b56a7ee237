"""Talking to a run's keeper from the helper."""

from __future__ import annotations

import socket
import time

from ..base.documents import Json
from ..keeper import frames
from ..leases.liveness import Verdict, judge_run
from ..leases.records import run_folder
from ..places.place import Place
from ..system import sockets

ANSWER_WAIT_S = 15.0


def reach(place: Place, run_id: str) -> socket.socket | Verdict:
    """A connection to the keeper, waiting for one that is still starting; or else what became of the run."""
    deadline = time.monotonic() + 4 * ANSWER_WAIT_S
    while True:
        try:
            return sockets.connect(place.tree, f"{run_folder(place, run_id)}/keeper.sock", ANSWER_WAIT_S)
        except OSError as error:
            verdict = judge_run(place, run_id)
            # With no reason given, the keeper lives: it is about to listen, or about to be gone.
            if verdict.state == "gone" or verdict.reason:
                return verdict
            if time.monotonic() > deadline:
                return Verdict("unknown", f"its keeper cannot be reached: {error}", verdict.run)
        time.sleep(0.02)


def ask(place: Place, run_id: str, request: Json, wait_s: float = ANSWER_WAIT_S) -> Json | Verdict:
    sock = reach(place, run_id)
    if isinstance(sock, Verdict):
        return sock
    with sock:
        try:
            sock.settimeout(wait_s)
            sock.sendall(frames.message({"v": frames.VERSION, **request}))
            return frames.receive_message(sock)
        except OSError as error:
            verdict = judge_run(place, run_id)
            return verdict if verdict.state == "gone" else Verdict("unknown", f"its keeper does not answer: {error}")


def await_change(place: Place, run_id: str, states: tuple[str, ...], limit_s: float) -> Verdict:
    """Waits for a run to leave these states."""
    deadline = time.monotonic() + limit_s
    while True:
        verdict = judge_run(place, run_id)
        if verdict.state not in states or time.monotonic() > deadline:
            return verdict
        time.sleep(0.02)
