"""peaks.py PATTERN: watches the processes whose command line matches until stdin closes, then prints their peaks."""

from __future__ import annotations

import contextlib
import json
import os
import re
import select
import sys


def read(path: str) -> str:
    with open(path, errors="replace") as file:
        return file.read()


memory_kb = descriptors = 0
print("watching", file=sys.stderr, flush=True)
while not select.select([0], [], [], 0.01)[0]:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            if int(pid) != os.getpid() and re.search(sys.argv[1], read(f"/proc/{pid}/cmdline").replace("\0", " ")):
                memory_kb = max(memory_kb, int(re.findall(r"VmHWM:\s*(\d+)", read(f"/proc/{pid}/status"))[0]))
                descriptors = max(descriptors, len(os.listdir(f"/proc/{pid}/fd")))
print(json.dumps({"megabytes": memory_kb * 1024 / 1e6, "descriptors": descriptors}))
