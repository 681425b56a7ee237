"""The record in the folder of a pinned thread's copy. A look at an unchanged thread reads nothing else."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..base.documents import Json
from ..base.durable import read_document, write_document
from ..base.errors import Refusal
from ..base.tree import Tree
from ..plans.labels import LABEL

RECORD = "copy.json"
VERSION = 1


class Copy(NamedTuple):
    stamp: str  # Of the thread when it was copied.
    is_whole: bool  # Else only the files that it had at `surveyed_ms` were brought up to date.
    surveyed_ms: int
    after: str  # The id of the thread's latest entry in the ledger at that time, if any. It explains no later absence.
    manifest: Json  # As an entry of the trash has it.


def read_copy(folder: str) -> Copy | None:
    """None until the first copy is complete, and for a damaged record."""
    document = read_document(Tree(), f"{folder}/{RECORD}") or {}
    if document.get("v", VERSION) != VERSION:
        raise Refusal("store_unreadable", f"{folder} was written by a newer Mooring.")
    copy = Copy._make(document.get(name) for name in Copy._fields)
    return copy if [type(value) for value in copy] == [str, bool, int, str, dict] else None


def write_copy(folder: str, copy: Copy) -> None:
    write_document(Tree(), f"{folder}/{RECORD}", {"v": VERSION, **copy._asdict()}, create=False)


def is_being_trashed(folder: str) -> bool:
    """From its label on, the folder is an entry on its way to the trash, whatever becomes of the thread."""
    return os.path.exists(f"{folder}/{LABEL}")
