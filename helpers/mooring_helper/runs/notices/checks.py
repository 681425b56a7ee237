"""What `doctor` says about notices."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ...base.errors import CannotTell
from ...leases.liveness import judge_run
from ...leases.records import list_runs
from ...places.place import all_places
from .failures import describe_last_failure
from .handover import watched_runs
from .outbox import post
from .wording import describe_test

if TYPE_CHECKING:
    from ...base import protocol


def examine_notices(test: protocol.NoticeReceiver | None) -> list[protocol.Check]:
    checks = [_send_test(test) if test else _recall()]
    unwatched = len(_running() - watched_runs())
    if unwatched:
        detail = f"{unwatched} of the agents that are running will send none"
        checks.append(_check("warning", detail, {"kind": "restart_for_notices"}))
    return checks


def _send_test(receiver: protocol.NoticeReceiver) -> protocol.Check:
    failure = post(receiver["url"], describe_test(receiver["host"])).failure
    if failure:
        return _check("fault", f"The test notice did not arrive: {failure}", {"kind": "check_receiver"})
    return _check("ok", "the receiver took a test notice")


def _recall() -> protocol.Check:
    failure = describe_last_failure()
    return _check("fault", failure, {"kind": "try_notice"}) if failure else _check("ok", "none is known to have failed")


def _running() -> set[str]:
    found = set()
    for place in all_places():
        with suppress(OSError, CannotTell):
            for state, _, run in (judge_run(place, run_id) for run_id in list_runs(place)):
                if run and state == "running" and run.mode != "gate":
                    found.add(run.id)
    return found


def _check(status: protocol.CheckStatus, detail: str, remedy: protocol.Remedy | None = None) -> protocol.Check:
    return {"name": "notices", "status": status, "detail": detail, "remedy": remedy}
