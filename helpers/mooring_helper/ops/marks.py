"""Naming and pinning threads, and marking them as read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..places.sites import Site, check_thread_id, find_site
from ..system.writable import read_only_reason, require_writable
from ..threads.marks import names, unread
from ..threads.occupancy import Occupancy

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["change", "read"]


def change(params: protocol.MarksChange) -> protocol.MarksChangeReply:
    """It sets values, so a repeat does no harm."""
    require_writable()
    site, changes = find_site(params["storeKey"]), dict(params["changes"])
    if params["id"]:
        mark = names.change_mark(site, check_thread_id(params["id"]), changes)
    else:
        mark = names.change_mark_of_run(site, params["run"] or "", changes)
    warnings: list[protocol.HostWarning] = []
    if params["id"] and "pinned" in changes:
        from ..trash import copies

        if mark.pinned:
            warnings = copies.tend(site, [params["id"]], busy=_busy(site, params["id"]))
        else:
            copies.discard(site, params["id"])
    return {"name": mark.name, "pinned": mark.pinned, "warnings": warnings}


def read(params: protocol.MarksRead) -> protocol.MarksReadReply:
    if not read_only_reason():
        site, thread = find_site(params["storeKey"]), check_thread_id(params["id"])
        # A run that is over may not have been cleared away yet, and would then leave the thread unread.
        run = Occupancy(site.place).status(site, thread).run
        unread.mark_read((site.key, thread), run)
    return {}


def _busy(site: Site, thread: str) -> list[str]:
    return [] if Occupancy(site.place).status(site, thread).state == "saved" else [thread]
