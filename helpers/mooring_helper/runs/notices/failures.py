"""Why the latest notice did not arrive, kept for `doctor` and the next launch. It says nothing of the address."""

from __future__ import annotations

import os
from contextlib import suppress

from ...base.durable import read_document, write_document
from ...base.state import now_ms, state_path
from ...base.tree import Tree


def record_outcome(failure: str | None) -> None:
    """A notice that arrives clears the record."""
    with suppress(OSError):
        if failure is None:
            os.unlink(_path())
        else:
            write_document(Tree(), _path(), {"v": 1, "ms": now_ms(), "reason": failure}, sync=False)


def describe_last_failure() -> str | None:
    document = None
    with suppress(OSError):
        document = read_document(Tree(), _path())
    if not document or not isinstance(document.get("ms"), int):
        return None
    minutes = max(0, now_ms() - document["ms"]) // 60_000
    age = f"{minutes} min" if minutes < 120 else f"{minutes // 60} h"
    return f"The last notice, {age} ago, did not arrive: {str(document.get('reason'))[:200]}"


def _path() -> str:
    return state_path("notices", "failure.json")
