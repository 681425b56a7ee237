"""stopwatch.py MODE COMMAND…: times one command from inside its machine, and prints the result as JSON.

exit     until it has exited
screen   on a terminal, until the stand-in's screen is there
tmux     the same for tmux, which draws it in its own way
echo     then the median time from a key to its echo, with a pause after each
burst    the same with no pause, so that no core goes to sleep
flood    then the time that the stand-in's 100 MB of output takes, and how much of it arrives
paced    the same in pieces of 1 MB, each asked for when the one before has arrived
current  on a terminal, until the last line of `chatter.py` is there
behind   then the time from the end of its next flood until that one's last line is there
"""

from __future__ import annotations

import contextlib
import json
import os
import pty
import re
import select
import signal
import statistics
import subprocess
import sys
import termios
import time

KEYS = 200
DETACH = b"\x1c"
FLOOD_BYTES = 100_000_000
PIECES = {"flood": 1, "paced": 100}
PATIENCE_S = 120
# Mooring redraws the stand-in's prompt. dtach keeps no screen, and sends a Ctrl-L, at which the stand-in does.
SCREEN = b"\n>"


class Terminal:
    def __init__(self, argv: list[str]) -> None:
        self.last = b""
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            termios.tcsetwinsize(0, (40, 120))
            os.execvpe(argv[0], argv, {**os.environ, "TERM": "xterm-256color"})

    def read(self) -> bytes:
        with contextlib.suppress(OSError):
            if select.select([self.fd], [], [], PATIENCE_S)[0] and (chunk := os.read(self.fd, 1 << 20)):
                self.last = chunk
                return chunk
        sys.exit(f"the output ended too soon, with {self.last[-1000:]!r}")

    def read_until(self, *wanted: bytes) -> int:
        """Gives the number of bytes read."""
        count, recent = 0, b""
        while not any(one in recent for one in wanted):
            chunk = self.read()
            count, recent = count + len(chunk), recent[-1000:] + chunk
        return count

    def time_answer(self, keys: bytes, answer: bytes) -> tuple[float, int]:
        started = time.perf_counter()
        os.write(self.fd, keys)
        count = self.read_until(answer)
        return since(started), count

    def settle(self) -> None:
        """Lets the start-up end, with the change of size that an attach forces, and empties the stand-in's line."""
        self.drain()
        self.time_answer(b"\x15/size\r", b"SIZE 40x120")
        self.drain()

    def drain(self) -> None:
        while select.select([self.fd], [], [], 0.3)[0] and os.read(self.fd, 1 << 20):
            pass

    def close(self, key: bytes = DETACH) -> None:
        """Detaches as a user would, with the key that both have. A killed Mooring would save no code cache."""
        with contextlib.suppress(OSError):
            os.write(self.fd, key)
            while select.select([self.fd], [], [], 2)[0] and os.read(self.fd, 1 << 20):
                pass
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


def since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def type_keys(terminal: Terminal, pause_s: float) -> float:
    times = []
    for _ in range(KEYS):
        times.append(terminal.time_answer(b"k", b"k")[0])
        if pause_s:
            time.sleep(pause_s)
    terminal.time_answer(b"\x15", b">")
    return statistics.median(times)


def time_behind(terminal: Terminal) -> float:
    """The flood's last line says when it was printed, on the monotonic clock that all machines of a lab share."""
    tag = os.urandom(4).hex().encode()
    os.write(terminal.fd, tag + b"\r")
    recent = b""
    while True:
        recent = recent[-100:] + terminal.read()
        ended = re.search(rb"CURRENT/%s/([\d.]+)/" % tag, recent)
        if ended:
            return (time.monotonic() - float(ended[1])) * 1000


def measure(mode: str, argv: list[str]) -> dict[str, object]:
    started = time.perf_counter()
    if mode == "exit":
        done = subprocess.run(argv, capture_output=True, check=False)
        return {"ms": since(started), "status": done.returncode, "output": (done.stdout or done.stderr).decode()}
    terminal = Terminal(argv)
    try:
        if mode in ("current", "behind"):
            terminal.read_until(b"CURRENT")
            return {"ms": since(started) if mode == "current" else time_behind(terminal)}
        terminal.read_until(b"FLOODED" if mode == "tmux" else SCREEN)
        if mode in ("screen", "tmux"):
            return {"ms": since(started)}
        terminal.settle()
        if mode not in PIECES:
            return {"ms": type_keys(terminal, 0.005 if mode == "echo" else 0)}
        request = b"/flood %d\r" % (FLOOD_BYTES // PIECES[mode])
        pieces = [terminal.time_answer(request, b"FLOODED") for _ in range(PIECES[mode])]
        return {"ms": sum(ms for ms, _ in pieces), "bytes": sum(count for _, count in pieces)}
    finally:
        terminal.close()


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2:])))
