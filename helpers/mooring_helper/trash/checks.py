"""What `doctor` says of the ledger, and of a repair."""

from __future__ import annotations

import sqlite3
from typing import TYPE_CHECKING

from ..base import ledger
from ..base.errors import Refusal
from ..base.state import state_path
from ..plans.records import MOVING, select_entries
from .repair import Repaired, check_ledger, find_strays, leased_threads, renew_labels

if TYPE_CHECKING:
    from ..base import protocol

MAX_NAMED = 50


def examine_ledger() -> list[protocol.Check]:
    try:
        check_ledger()
        renew_labels(select_entries("state IN ('trashed', 'departed', 'staged')"))
        strays = find_strays()
    except Refusal as refusal:
        return [_check("ledger", "fault", refusal.message, refusal.remedy)]
    except (OSError, sqlite3.Error) as error:
        return [_check("ledger", "fault", f"{ledger.path()} cannot be read: {error}", {"kind": "free_space_or_own"})]
    first = _check("ledger", "ok", "sound")
    if strays.labelled:
        detail = f"it has lost {_entries(len(strays.labelled))}"
        first = _check("ledger", "fault", detail, {"kind": "repair_ledger"})
    return [first, *_unlabelled(strays.unlabelled)]


def describe_repair(repaired: Repaired) -> list[protocol.Check]:
    if not (repaired.replaced or repaired.entries):
        return [_check("repair", "ok", "nothing to mend")]
    done = [f"rebuilt {_entries(len(repaired.entries))}"]
    lost = "not rebuilt: whatever the ledger has lost of its log, finished runs and handoffs"
    if repaired.replaced:
        done.append(f"the damaged ledger is kept as {repaired.kept}" if repaired.kept else "made a new ledger")
        saved = repaired.saved_rows
        lost += f" (still readable: events {saved['events']}, runs {saved['runs']}, handoffs {saved['handoffs']})"
    checks = [_check("repair", "ok", "; ".join(done)), _check("repair", "warning", lost)]
    for entry in select_entries(f"state IN {MOVING}")[:MAX_NAMED]:
        way = "to" if entry.state in ("leaving", "departed") else "from"
        detail = f"thread {entry.thread} is held for its unfinished move {way} {entry.peer}"
        checks.append(_check("repair", "warning", detail, {"kind": "repeat_move"}))
    return checks


def _unlabelled(entry_ids: list[str]) -> list[protocol.Check]:
    leased = leased_threads() if entry_ids else {}
    checks = []
    for entry_id in entry_ids[:MAX_NAMED]:
        detail = f"not rebuilt: {state_path('trash', entry_id)} has neither a row nor a label"
        if entry_id in leased:
            detail += f", and holds thread {leased[entry_id].thread} for an unfinished {leased[entry_id].kind}"
        checks.append(_check("ledger", "warning", detail, {"kind": "salvage_entry"}))
    if len(entry_ids) > MAX_NAMED:
        checks.append(_check("ledger", "warning", f"not rebuilt: {len(entry_ids) - MAX_NAMED} more folders there"))
    return checks


def _entries(count: int) -> str:
    return f"{count} {'entry' if count == 1 else 'entries'} of the trash"


def _check(
    name: str, status: protocol.CheckStatus, detail: str, remedy: protocol.Remedy | None = None
) -> protocol.Check:
    return {"name": name, "status": status, "detail": detail, "remedy": remedy}
