"""The files that processes have open."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

from .programs import output

ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "\\": "\\"}


class OpenFile(NamedTuple):
    path: str
    inode: str
    is_writable: bool


def open_files(pids: Iterable[int]) -> dict[int, dict[str, OpenFile]]:
    """Each process's files by descriptor, with its directory as "cwd". One that has ended is left out."""
    found: dict[int, dict[str, OpenFile]] = {}
    files: dict[str, OpenFile] = {}
    for line in output("lsof", "-n", "-P", "-w", "-F", "fain0", "-p", ",".join(map(str, pids))).split("\n"):
        fields = {field[0]: field[1:] for field in line.split("\0") if field}
        if "p" in fields:
            files = found.setdefault(int(fields["p"]), {})
        elif "f" in fields and "n" in fields:
            path = re.sub(r"\\([bfnrt\\])", lambda match: ESCAPES[match[1]], fields["n"])
            files[fields["f"]] = OpenFile(path, fields.get("i", ""), fields.get("a") in ("u", "w"))
    return found
