"""Whether a file that threads share, such as a prompt history, holds a thread's UUID."""

from __future__ import annotations

import re
from contextlib import suppress

from . import jsonl
from .base import Store, remembered

# All of a UUID but its first eight digits. A pattern that starts with a fixed character is found many times faster.
UUID_ENDING = re.compile(rb"-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}")
MAX_REMEMBERED = 500_000


def mentions(store: Store, path: str, thread: str) -> bool:
    """False for a file that cannot be read."""
    with suppress(OSError):
        known = None if store.memory is None else _uuids_in(store, path)
        if known is not None:
            return thread.encode() in known
        with store.tree.open(path) as file:
            return jsonl.mentions(file, thread.encode())
    return False


@remembered
def _uuids_in(store: Store, path: str) -> set[bytes] | None:
    """None if they are too many to keep."""
    found: set[bytes] = set()
    with store.tree.open(path) as file:
        for line, _ in jsonl.lines(file):
            found.update(line[match.start() - 8 : match.end()] for match in UUID_ENDING.finditer(line))
            if len(found) > MAX_REMEMBERED:
                return None
    return found
