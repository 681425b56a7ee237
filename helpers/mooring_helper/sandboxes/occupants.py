"""Who would be ended if a container were."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..stores import HARNESSES, store_class
from ..system.processes import Process, ProcessTable

if TYPE_CHECKING:
    from ..base import protocol


class Occupants(NamedTuple):
    keepers: list[Process]
    harnesses: list[Process]  # Those with no keeper, such as one that was started from a shell.
    shells: list[Process]

    @property
    def counts(self) -> protocol.Occupants:
        return {"runs": len(self.keepers) + len(self.harnesses), "shells": len(self.shells)}


def find_occupants(table: ProcessTable) -> Occupants:
    """Read from the processes, not from the leases, so a sandbox cannot hide a run by what it writes."""
    keepers = [p for p in table.all if _runs(p, "/keeper/__main__.py")]
    kept = {process.pid for keeper in keepers for process in table.descendants(keeper.pid)}
    stores = [store_class(harness) for harness in HARNESSES] if table.all else []
    loose = {p.pid: p for p in table.all if p.pid not in kept and any(store.is_harness(p) for store in stores)}
    # Whatever the engine starts in a container has no parent in it. Mooring's own brief commands are no shells.
    entered = [p for p in table.all if p.parent == 0 and p.pid != 1 and p.pid not in loose]
    shells = [p for p in entered if p.name not in ("dtach", "runc:[2:INIT]") and not _runs(p, "/inside/dial.py")]
    return Occupants(keepers, [p for p in loose.values() if p.parent not in loose], shells)


def _runs(process: Process, script: str) -> bool:
    return process.name != "dtach" and any(argument.endswith(script) for argument in process.argv[:8])
