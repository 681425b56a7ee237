"""picker.py MODE ARGUMENTS…: times an open picker from inside its machine, and prints the result as JSON.

attach WORD    from Enter on the row that has WORD until the stand-in's screen is there
change         for each line of input: the monotonic time at which the picker next draws that text
cpu PATTERN S  no picker: the share of a core that the matching processes and their children take during S seconds
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import select
import sys
import time

from stopwatch import DETACH, SCREEN, Terminal

READY = b"? help"


def time_attach(word: str) -> None:
    picker = Terminal(["mooring", "--connect-timeout=1m"])
    try:
        os.write(picker.fd, word.encode())
        picker.read_until(b"FLOODED")  # In the preview.
        picker.drain()
        started = time.perf_counter()
        os.write(picker.fd, b"\r")
        picker.read_until(SCREEN)
        print(json.dumps({"ms": (time.perf_counter() - started) * 1000}))
        os.write(picker.fd, DETACH)
        picker.read_until(READY)
    finally:
        picker.close(b"\x03")


def time_changes() -> None:
    picker = Terminal(["mooring"])
    try:
        while True:
            if sys.stdin not in select.select([sys.stdin, picker.fd], [], [])[0]:
                picker.read()
            elif wanted := sys.stdin.readline().strip():
                print("watching", flush=True)
                picker.read_until(wanted.encode())
                print(time.monotonic(), flush=True)
            else:
                return
    finally:
        picker.close(b"\x03")


def cpu_seconds(pattern: str) -> float:
    ticks = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline") as argv, open(f"/proc/{pid}/stat") as stat:
            if int(pid) != os.getpid() and re.search(pattern, argv.read().replace("\0", " ")):
                ticks += sum(map(int, stat.read().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def measure_cpu(pattern: str, seconds: float) -> None:
    before = cpu_seconds(pattern)
    if before == 0:
        sys.exit(f"no process matches {pattern}")
    time.sleep(seconds)
    print(json.dumps({"percent": 100 * (cpu_seconds(pattern) - before) / seconds}))


if sys.argv[1] == "attach":
    time_attach(sys.argv[2])
elif sys.argv[1] == "change":
    time_changes()
else:
    measure_cpu(sys.argv[2], float(sys.argv[3]))
