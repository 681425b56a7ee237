"""Prints, for each file under the home, its SHA-256 and whether it keeps anything of a thread.

The arguments are the words that show a thread: its ids, and the marks in its text. An image shows it too.
"""

import hashlib
import json
import os
import sqlite3
import sys
from contextlib import closing

WORDS = [word.encode() for word in sys.argv[1:]]
# Mooring's own files, the working directory, and what harnesses unpack from their packages.
SKIPPED = (".local/state/mooring", ".cache/mooring", "app", ".cache/copilot/pkg", ".codex/skills")
IMAGES = (b"\x89PNG", b"\xff\xd8\xff", b"RIFF")


def shows_thread(data):
    return any(word in data for word in WORDS)


def rows_show_thread(path):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        database.text_factory = bytes
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        tables = [name.decode() for (name,) in database.execute(query)]
        return any(
            shows_thread(repr(row).encode()) for name in tables for row in database.execute(f'SELECT * FROM "{name}"')
        )


def describe(path):
    with open(path, "rb") as file:
        data = file.read()
    return {
        "path": os.path.abspath(path),
        "digest": hashlib.sha256(data).hexdigest(),
        "showsThread": shows_thread(os.fsencode(path) + data) or data.startswith(IMAGES),
        "rowsShowThread": data.startswith(b"SQLite format 3") and rows_show_thread(path),
    }


def files():
    for folder, children, names in os.walk("."):
        children[:] = [name for name in children if os.path.normpath(f"{folder}/{name}") not in SKIPPED]
        yield from filter(os.path.isfile, (f"{folder}/{name}" for name in names))


print(json.dumps([describe(path) for path in sorted(files())]))
