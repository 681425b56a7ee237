"""Delivering notices, so that a receiver which is dead or hangs holds up nothing but its own."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import threading
import time
from collections import deque
from functools import lru_cache
from typing import NamedTuple

from ...base.documents import Json, encode, parse_object
from ...places import login
from .failures import record_outcome

POST_WAIT_S = 10.0
RETRY_PAUSES_S = (2.0, 15.0, 60.0)
MAX_WAITING = 100
MAX_AGE_S = 300.0
NETWORK_VARIABLE = re.compile(r"(?i:(https?|no)_proxy)|SSL_CERT_(FILE|DIR)|LD_LIBRARY_PATH")


class Outcome(NamedTuple):
    failure: str | None  # In words that say nothing of the address.
    may_pass: bool = False


class Outbox:
    """The notices for one address, which a thread posts in order."""

    def __init__(self, url: str) -> None:
        self.is_busy = False
        self._url = url
        self._waiting: deque[tuple[float, Json]] = deque(maxlen=MAX_WAITING)
        self._lock = threading.Lock()

    def send(self, notice: Json) -> None:
        with self._lock:
            self._waiting.append((time.monotonic() + MAX_AGE_S, notice))
            if not self.is_busy:
                threading.Thread(target=self._drain, daemon=True).start()
                self.is_busy = True

    def _drain(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self.is_busy = False
                    return
                deadline_s, notice = self._waiting.popleft()
            for pause_s in (0.0, *RETRY_PAUSES_S):
                if time.monotonic() + pause_s > deadline_s:
                    break
                time.sleep(pause_s)
                if not post(self._url, notice).may_pass:
                    break


def post(url: str, notice: Json) -> Outcome:
    """One try, whose outcome is recorded.

    It takes a process, since no socket's timeout bounds a name lookup or a reply that trickles in.
    """
    argv = [sys.executable, "-I", "-S", "-X", "utf8", f"{os.path.dirname(__file__)}/post.py"]
    request = encode({"url": url, "notice": notice})
    try:
        done = subprocess.run(argv, input=request, env=_network_variables(), capture_output=True, timeout=POST_WAIT_S)
        answer = parse_object(done.stdout)
        outcome = Outcome(**answer) if answer else Outcome("the host's Python could not post it")
    except subprocess.TimeoutExpired:
        outcome = Outcome(f"the receiver did not answer within {POST_WAIT_S:.0f} s", True)
    except OSError as error:
        outcome = Outcome(f"no process could be started for it: {error.strerror}", True)
    record_outcome(outcome.failure)
    return outcome


@lru_cache(maxsize=None)
def _network_variables() -> dict[str, str]:
    """The proxy and the certificates that the user's own programs would use here."""
    return {name: value for name, value in login.read_environment().items() if NETWORK_VARIABLE.fullmatch(name)}
