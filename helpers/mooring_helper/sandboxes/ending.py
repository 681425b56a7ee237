"""Stopping a sandbox's harnesses, and moving the sandbox to the trash and back."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from ..base.durable import sync_to_disk
from ..base.errors import Obstacle, Refusal
from ..base.state import now_ms
from ..base.tree import Tree
from ..leases.records import list_runs, read_run
from ..places.sandbox.folder import WRITABLE, Folder
from ..places.sandbox.place import LOCK_WAIT_S, Sandbox
from ..plans.labels import LABEL, write_label
from ..plans.records import UNSETTLED, TrashEntry, advance, drop_folder, select_entries
from ..plans.recovery import settle_interrupted
from ..plans.transfer import Location, walk
from ..runs import keepers
from ..system.terminate import CONFIRM_S, GRACE_S, terminate
from ..threads.history import retire
from .occupants import find_occupants

if TYPE_CHECKING:
    from ..base import protocol


MAX_RUNS = 64
MAX_MEASURED_FILES = 200_000


def drain(sandbox: Sandbox, client: protocol.Client) -> None:
    """Gives every harness its grace period. Stopping the container then ends whatever is left."""
    from concurrent.futures import ThreadPoolExecutor

    def stop(run_id: str) -> None:
        with suppress(OSError, Refusal):
            run = read_run(sandbox, run_id)
            if run and table.find(run.keeper_pid, run.keeper_ticks):
                keepers.ask(sandbox, run_id, {"op": "stop", "client": client}, wait_s=GRACE_S)
                keepers.await_change(sandbox, run_id, ("starting", "running", "ending"), GRACE_S + CONFIRM_S)
            retire(sandbox, run_id)

    table = sandbox.look()
    with ThreadPoolExecutor(MAX_RUNS) as pool, suppress(OSError):
        list(pool.map(stop, list_runs(sandbox)[:MAX_RUNS]))
    terminate(lambda: find_occupants(sandbox.look()).harnesses)


def trash_sandbox(sandbox: Sandbox, client: str, force: bool) -> TrashEntry:
    """One rename, after the entry is on record: a crash leaves the sandbox whole on one side. It has no container."""
    folder = sandbox.folder
    if not force:
        settle_interrupted(sandbox)
        # The ledger is asked, since a sandbox can erase its leases.
        plans = select_entries(f"state IN {tuple(UNSETTLED)}")
        if any(plan.manifest["site"]["sandbox"] == folder.name for plan in plans):
            raise Refusal("held", f"A thread of {folder.name} is being moved or deleted.", {"kind": "finish_or_force"})
    for part in ("tools", "scratch"):
        drop_folder(folder.path(part))
    # Whichever engine the host has when it is restored will do.
    folder.update({"engine": None})
    ms = now_ms()
    # The trash lists a sandbox as it does a thread.
    summary = {
        **dict.fromkeys(("directory", "branch", "file", "parent", "sweptMs", "damage")),
        **{"store": "sandbox", "id": folder.name, "stamp": "", "title": f"The sandbox {folder.name}"},
        **{"createdMs": ms, "updatedMs": ms, "kind": "interactive", "archived": False, "empty": False},
    }
    manifest = {
        "v": 1,
        "sandbox": folder.name,
        "site": {"key": "sandbox", "harness": "sandbox", "sandbox": folder.name, "path": folder.path()},
        "summary": summary,
        "remains": [],
        "bytes": _measure(sandbox),
    }
    entry = TrashEntry(f"t{os.urandom(8).hex()}", "trashed", "sandbox", folder.name, ms, client, manifest)
    advance(entry, "trashed", "delete", client, f"to the trash as {entry.id}")
    write_label(folder.path(), entry._asdict())
    _move(folder.path(), entry.folder)
    return entry


def restore_sandbox(entry: TrashEntry, client: str) -> TrashEntry:
    """The caller keeps a purge away. The sandbox gets a new container at its next use."""
    folder = Folder(entry.manifest["sandbox"])
    with folder.lock(LOCK_WAIT_S):
        if os.path.lexists(folder.path()):
            remedy: protocol.Remedy = {"kind": "remove_sandbox", "name": folder.name}
            raise Obstacle("occupied", f"the host has another sandbox named {folder.name}", remedy)
        _move(entry.folder, folder.path())
        drop_folder(folder.path(LABEL))
    return advance(entry, "restored", "restore", client)


def _move(source: str, target: str) -> None:
    with Tree().folder(os.path.dirname(target), create=True) as parent:
        os.rename(source, target)
        sync_to_disk(parent)


def _measure(sandbox: Sandbox) -> int:
    """A lower bound, where the folder is vast or hostile."""
    total = 0
    with Tree().folder(sandbox.folder.path()) as root:
        for part in WRITABLE.values():
            with suppress(OSError, RecursionError):
                for _, (_, size) in zip(range(MAX_MEASURED_FILES), walk(Location(root, part), part)):
                    total += size
    return total
