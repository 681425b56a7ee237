"""A run's folder and the record in it. The launcher writes the record first; from then on only the keeper does."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ..base.documents import Json
from ..base.durable import read_document, write_document
from ..base.errors import CannotTell
from ..base.state import STORE_KEY, state_path
from ..base.tree import Tree
from ..places.place import Place

RUN_ID = re.compile(r"r[0-9a-z]{8,40}\Z")
MAX_SANDBOX_RUNS, MAX_LEFT, MAX_TEXT = 200, 200, 4096


class Run(NamedTuple):
    """Empty values mean "not yet". A sandbox can write anything here, so each field is checked when it is read."""

    id: str = ""
    v: int = 1
    harness: str = ""
    store: str = ""
    thread: str = ""  # The one on screen.
    first_thread: str = ""  # The one that the run's ref names.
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
    activity_ms: int = 0  # When it last changed.
    finished_ms: int = 0  # When a turn last finished, or the harness ended without being asked to.
    seen_ms: int = 0  # When someone was last attached, unless someone is now.
    first_prompt: str = ""  # What the harness was given as an argument: "text", "command" or nothing.
    controller: Json = {}
    prompt: str = ""  # The parked prompt that is being delivered.
    blocked: str = ""  # Why no prompt is typed, though the run is idle and free. One of `PromptReason`.
    exit: Json = {}
    left: list[Any] = []  # [pid, start ticks] of each process that the agent detached and that outlived it.


def run_folder(place: Place, run_id: str) -> str:
    if not RUN_ID.match(run_id):
        raise FileNotFoundError(f"{run_id[:60]!r} names no run")
    return f"{place.run_folder}/runs/{run_id}"


def list_runs(place: Place) -> list[str]:
    found = [name for name in place.tree.scan(f"{place.run_folder}/runs") if RUN_ID.match(name)]
    if place.sandbox and len(found) > MAX_SANDBOX_RUNS:
        raise CannotTell(f"the sandbox {place.sandbox} claims more than {MAX_SANDBOX_RUNS} runs")
    return found


def read_run(place: Place, run_id: str) -> Run | None:
    """None if there is no such run. A damaged record reads as one with no `boot`."""
    document = read_document(place.tree, f"{run_folder(place, run_id)}/record.json") if RUN_ID.match(run_id) else None
    if document is None:
        return None
    run = parse_run(run_id, document)
    # Whatever is filed under a store is later matched against the processes of that store's place.
    return run if place.sandbox is None or sandbox_of(run.store) == place.sandbox else run._replace(store="")


def parse_run(run_id: str, document: Json) -> Run:
    fields = {name: document.get(name) for name in Run._fields}
    sound: Json = {name: _bounded(v) for name, v in fields.items() if type(v) is type(Run._field_defaults[name])}
    return Run(**sound)._replace(id=run_id)


def _bounded(value: object, depth: int = 2) -> object:
    if isinstance(value, str):
        return value[:MAX_TEXT]
    if isinstance(value, int):
        return value if abs(value) < 1 << 53 else 0
    if isinstance(value, list) and depth:
        return [
            _bounded(item, depth - 1) for item in value[: MAX_LEFT if depth == 2 else 2] if not isinstance(item, str)
        ]
    if isinstance(value, dict) and depth == 2:
        return {name[:40]: _bounded(item, 0) for name, item in list(value.items())[:8]}
    return None


def sandbox_of(store_key: str) -> object:
    remembered = (
        read_document(Tree(), state_path("stores", f"{store_key}.json")) if STORE_KEY.match(store_key) else None
    )
    return remembered and remembered.get("sandbox")


def write_run(place: Place, run: Run, sync: bool) -> None:
    write_document(place.tree, f"{run_folder(place, run.id)}/record.json", run._asdict(), sync, create=False)
