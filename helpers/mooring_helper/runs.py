"""A run's folder and the record in it. The launcher writes the record first; from then on only the keeper does."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from .documents import Json
from .durable import read_document, write_document
from .places import Place

RUN_ID = re.compile(r"r[0-9a-z]{8,40}\Z")


class Run(NamedTuple):
    """Empty values mean "not yet". A sandbox can write anything here, so each field is checked when it is read."""

    id: str = ""
    v: int = 1
    harness: str = ""
    store: str = ""
    thread: str = ""  # The one on screen.
    directory: str = ""
    client: str = ""
    mode: str = "interactive"  # Or "headless", "gate", or "join" for a view of the harness's own background job.
    restricted: bool = False
    started_ms: int = 0
    uptime_ms: int = 0
    boot: str = ""
    machine: str = ""
    phase: str = "starting"  # Then "running", "ending", and "ended": the clean mark.
    namespace: int = 0
    keeper_pid: int = 0  # Also the number of the run's process session.
    keeper_ticks: int = 0
    child_pid: int = 0
    child_ticks: int = 0
    activity: str = ""
    controller: Json = {}
    prompt: str = ""  # The parked prompt that is being delivered.
    exit: Json = {}
    left: list[Any] = []  # [pid, start ticks] of each process that the agent detached and that outlived it.


def run_folder(place: Place, run_id: str) -> str:
    if not RUN_ID.match(run_id):
        raise FileNotFoundError(f"{run_id[:60]!r} names no run")
    return f"{place.run_folder}/runs/{run_id}"


def list_runs(place: Place) -> list[str]:
    return [name for name in place.tree.scan(f"{place.run_folder}/runs") if RUN_ID.match(name)]


def read_run(place: Place, run_id: str) -> Run | None:
    """None if there is no such run. A damaged record reads as one with no `boot`."""
    document = read_document(place.tree, f"{run_folder(place, run_id)}/record.json") if RUN_ID.match(run_id) else None
    return None if document is None else parse_run(run_id, document)


def parse_run(run_id: str, document: Json) -> Run:
    fields = {name: document.get(name) for name in Run._fields}
    sound: Json = {name: value for name, value in fields.items() if type(value) is type(Run._field_defaults[name])}
    return Run(**sound)._replace(id=run_id)


def write_run(place: Place, run: Run, sync: bool) -> None:
    write_document(place.tree, f"{run_folder(place, run.id)}/record.json", run._asdict(), sync, create=False)
