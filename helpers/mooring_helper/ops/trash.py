"""Deleting, restoring and purging."""

from __future__ import annotations

import os

from .. import machine
from ..documents import Json
from ..occupancy import Occupancy
from ..places import all_places
from ..sites import find_site
from ..state import home, now_ms, require_writable
from ..trash import deleting, restoring
from ..trash.entries import select_entries
from ..trash.recovery import settle_interrupted

__all__ = ["delete", "entries", "preview", "purge", "restore"]


def preview(params: Json) -> Json:
    return deleting.preview(find_site(params["store"]), params["id"])


def delete(params: Json) -> Json:
    require_writable()
    site = find_site(params["store"])
    Occupancy(site.place)
    return deleting.delete(site, params["id"], params["key"], params["client"], params["assumeStopped"]).describe()


def entries(params: Json) -> Json:
    for place in all_places():
        settle_interrupted(place)
    present = [entry for entry in select_entries("state = 'trashed'") if os.path.isdir(entry.folder)]
    return {
        "account": machine.account_id(home()),
        "nowMs": now_ms(),
        "entries": [entry.describe() for entry in present],
    }


def restore(params: Json) -> Json:
    require_writable()
    return restoring.restore(params["entry"], params["client"]).describe()


def purge(params: Json) -> Json:
    require_writable()
    return restoring.purge(params["entry"], params["client"]).describe()
