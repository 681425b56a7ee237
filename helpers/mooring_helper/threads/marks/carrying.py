"""Marks on their way to another store."""

from __future__ import annotations

from contextlib import suppress

from ...base.documents import Json
from ...base.errors import Refusal
from ...places.sites import Site
from . import unread
from .files import locked
from .names import Mark, parse_mark, replace_mark
from .view import Marks


def pack_marks(site: Site, threads: list[str]) -> Json:
    """The caller holds their leases, so no change is accepted after this one look."""
    with locked():
        marks = Marks()
    described = {thread: marks.describe(site.key, thread) for thread in threads}
    return {thread: one for thread, one in described.items() if any(one.values())}


def unpack_marks(site: Site, threads: list[str], packed: object) -> None:
    """They replace what the threads had when they were last here. `packed` comes from another host."""
    sent, here = packed if isinstance(packed, dict) else {}, Marks()
    for thread in threads:
        arriving, earlier = sent.get(thread), here.describe(site.key, thread)
        if parse_mark(arriving) != Mark(earlier["name"], earlier["pinned"]):
            replace_mark(site, thread, parse_mark(arriving))
        if isinstance(arriving, dict) and arriving.get("unread") is True:
            with suppress(OSError, Refusal):
                unread.mark_unread((site.key, thread))
        elif earlier["unread"]:
            unread.forget_unread((site.key, thread))
