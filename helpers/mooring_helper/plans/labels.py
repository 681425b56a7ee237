"""Copies of the ledger's entries on disk, from which a lost row is made again.

A label lies in its entry's folder, so that whichever release ends the entry takes the label away too. A move that has
ended leaves a receipt, since its other side may still have to ask how it ended.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Mapping

from ..base.documents import Json, encode
from ..base.durable import put_in_place, read_document, write_document
from ..base.state import state_path
from ..base.tree import Tree

LABEL = "entry.json"
KEPT_RECEIPTS = 200


def write_label(folder: str, entry: Json, create: bool = False) -> None:
    """Without `create`, an entry that has no folder needs no label."""
    with suppress(FileNotFoundError):
        write_document(Tree(), f"{folder}/{LABEL}", {"v": 1, **entry}, create=create)


def write_labels(entries: Mapping[str, Json]) -> None:
    """`write_label` for each folder, synced together."""
    drafts = {}
    try:
        for folder, entry in entries.items():
            draft = f"{folder}/.draft-{os.urandom(6).hex()}"
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with suppress(FileNotFoundError), open(os.open(draft, flags, 0o600), "wb") as file:
                drafts[draft] = f"{folder}/{LABEL}"
                file.write(encode({"v": 1, **entry}))
        put_in_place(drafts)
    except OSError:
        for draft in drafts:
            with suppress(OSError):
                os.unlink(draft)
        raise


def read_label(folder: str) -> Json | None:
    with suppress(OSError):
        return read_document(Tree(), f"{folder}/{LABEL}")
    return None


def write_receipt(entry: Json) -> None:
    """It holds no title, so a purge need not find it. A full disk costs the receipt, and not the step."""
    folder, manifest = state_path("moves"), entry["manifest"]
    kept = {name: manifest[name] for name in ("v", "site", "threads", "bytes", "move")}
    manifest = {**kept, "summary": {**manifest["summary"], "title": None}, "remains": []}
    with suppress(OSError):
        write_document(Tree(), f"{folder}/{entry['id']}.json", {"v": 1, **entry, "manifest": manifest})
        files = Tree().scan(folder)
        for name in sorted(files, key=lambda name: files[name].st_mtime_ns)[:-KEPT_RECEIPTS]:
            os.unlink(f"{folder}/{name}")


def read_receipts() -> list[Json]:
    folder = state_path("moves")
    names = [name for name in Tree().scan(folder) if name.endswith(".json")]
    return [read_document(Tree(), f"{folder}/{name}") or {} for name in names]
