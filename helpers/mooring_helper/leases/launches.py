"""The options that persistent, interactive runs were started with, kept until each has exited or been stopped.

They lie in the host's own state, also for a run in a sandbox: an agent that could edit them could choose the
permissions that it is restarted with.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from ..base.documents import Json
from ..base.durable import read_document, write_document
from ..base.state import state_path
from ..base.tree import Tree
from .records import RUN_ID, Run

KEPT_LAUNCHES = 1000


class Launch(NamedTuple):
    run: str = ""
    v: int = 1
    store: str = ""
    directory: str = ""
    started_ms: int = 0
    options: Json = {}  # The client's business. It leaves out whatever looks like a secret.
    interrupted_thread: str = ""  # Set once the run is known to have been interrupted.


def write_launch(launch: Launch) -> None:
    """Those of a store or sandbox that is gone are never looked at again, so the oldest make room."""
    write_document(Tree(), _path(launch.run), launch._asdict())
    found = Tree().scan(state_path("launches"))
    for name in sorted(found, key=lambda name: found[name].st_mtime_ns)[:-KEPT_LAUNCHES]:
        forget_launch(name[: -len(".json")])


def read_launches() -> list[Launch]:
    """The oldest first. One that is damaged has no store."""
    launches = []
    for name in Tree().scan(state_path("launches")):
        run_id = name[: -len(".json")]
        document = read_document(Tree(), _path(run_id)) if RUN_ID.match(run_id) else None
        if document is not None:
            defaults = Launch._field_defaults
            sound = {key: document[key] for key in defaults if type(document.get(key)) is type(defaults[key])}
            launches.append(Launch(**sound)._replace(run=run_id))
    return sorted(launches, key=lambda launch: launch.started_ms)


def forget_launch(run_id: str) -> None:
    with suppress(OSError):
        os.unlink(_path(run_id))


def was_interrupted(run: Run) -> bool:
    """For a run that is gone. A shutdown lets the keeper leave its clean mark; a power cut does not."""
    is_cut_off = run.phase != "ended" or run.exit.get("interrupted") is True
    return is_cut_off and run.mode == "interactive" and bool(run.keeper_pid)


def _path(run_id: str) -> str:
    return state_path("launches", f"{run_id}.json")
