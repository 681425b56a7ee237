"""Making a pinned thread's copy, and turning it into an entry of the trash. The caller holds the folder's lock.

Its files and its archives of rows lie in `parts/`, each named after its path, since their order can change.
"""

from __future__ import annotations

import os
from contextlib import suppress

from ..base.digests import sha256_hex
from ..base.documents import Json
from ..base.durable import put_in_place, sync_to_disk
from ..base.errors import Obstacle
from ..base.state import now_ms, state_path
from ..base.tree import Tree
from ..places.sites import Site, remember
from ..plans import labels, rows
from ..plans.mirror import Mirror
from ..plans.records import UNSETTLED, TrashEntry, advance, drop_folder, find_entry, parse_entry, select_entries
from ..plans.transfer import Location
from ..stores.base import Rows
from ..threads.summaries import describe
from .copy_record import RECORD, Copy, is_being_trashed, read_copy, write_copy
from .deleting import make_manifest, require_sighting

# Finding all that belongs to a thread can read much of its store, and a thread at work changes at every look.
BUSY_SURVEY_MS = 60_000
DELETED_BY = "(vanished)"


def refresh(site: Site, thread: str, folder: str, is_busy: bool) -> None:
    """It takes no lease. A write meanwhile changes the thread's stamp, so the next look copies again."""
    earlier, latest = read_copy(folder), _latest_entry(site, thread)
    if latest and latest.state in UNSETTLED:
        return
    sighting = require_sighting(site, thread)
    os.makedirs(f"{folder}/parts", 0o700, exist_ok=True)
    if earlier and is_busy and 0 <= now_ms() - earlier.surveyed_ms < BUSY_SURVEY_MS:
        manifest = {**earlier.manifest, "summary": describe(site, thread, sighting)}
        copy = earlier._replace(stamp=sighting.stamp, is_whole=False, manifest=manifest)
    else:
        remember(site)
        manifest = make_manifest(site, thread, sighting, site.store.footprint(thread))
        copy = Copy(sighting.stamp, True, now_ms(), latest.id if latest else "", manifest)
        _copy_rows(site, folder, manifest)
    _copy_files(site, folder, manifest["paths"], manifest["paths"], Mirror(prune=True))
    require_sighting(site, thread)
    if manifest["paths"] and not os.path.exists(_part(folder, manifest["paths"][0])):
        raise Obstacle("refused", "its transcript is a link")
    write_copy(folder, copy)
    wanted = {_part(folder, path) for path in (*manifest["paths"], *_databases(manifest))}
    for stale in {f"{folder}/parts/{name}" for name in os.listdir(f"{folder}/parts")} - wanted:
        drop_folder(stale)


def account_for_absence(site: Site, thread: str, folder: str) -> bool:
    """For a thread that was not seen in its store. Says whether its copy went to the trash.

    Every release writes a row before a thread leaves, so the ledger tells a delete or a move from a vanishing.
    """
    begun = parse_entry(labels.read_label(folder) or {}) if is_being_trashed(folder) else None
    copy = read_copy(folder)
    if begun and copy:
        _move_to_trash(folder, copy, begun)
        return True
    latest = _latest_entry(site, thread)
    if (latest and latest.state in UNSETTLED) or site.store.sight(thread):
        return False
    if copy and not (latest and latest.id != copy.after and latest.state != "restored"):
        _move_to_trash(folder, copy, _begin_entry(site, thread, folder, copy))
        return True
    # A deleted thread keeps its copy, since a release that makes none may restore it.
    if not (copy and latest and latest.state == "trashed" and not latest.has_moved):
        drop_copy(folder)
    return False


def drop_copy(folder: str) -> None:
    """The record goes first, so that what a crash leaves is never taken for a whole copy."""
    for name in (labels.LABEL, RECORD):
        drop_folder(f"{folder}/{name}")
    drop_folder(folder)


def _latest_entry(site: Site, thread: str) -> TrashEntry | None:
    keys = site.keys
    entries = select_entries("thread = ? AND state != 'undone'", thread)
    own = [entry for entry in entries if entry.store in keys]
    return next((entry for entry in own if entry.state in UNSETTLED), own[0] if own else None)


def _begin_entry(site: Site, thread: str, folder: str, copy: Copy) -> TrashEntry:
    # What the harness has left behind must not stand in the way of a restore: its rows stay, and its files are adopted.
    manifest = {**copy.manifest, "shared": sorted({table for _, table, *_ in copy.manifest["rows"]})}
    entry = TrashEntry(f"t{os.urandom(8).hex()}", "trashed", site.key, thread, now_ms(), DELETED_BY, manifest).at(site)
    with suppress(OSError, Obstacle):
        _copy_files(site, folder, entry.manifest["paths"][1:], copy.manifest["paths"][1:], Mirror(prune=False))
    labels.write_label(folder, entry._asdict())
    return entry


def _move_to_trash(folder: str, copy: Copy, entry: TrashEntry) -> None:
    """Safe to repeat. As for every entry, the row comes before the folder."""
    for name, paths in (("files", copy.manifest["paths"]), ("rows", _databases(copy.manifest))):
        with Tree().folder(f"{folder}/{name}", create=True) as fd:
            for number, path in enumerate(paths):
                with suppress(FileNotFoundError):
                    os.rename(_part(folder, path), f"{folder}/{name}/{number}")
            sync_to_disk(fd)
    drop_folder(f"{folder}/parts")
    if find_entry(entry.id) is None:
        advance(entry, "trashed", "vanish", "", f"its pinned copy went to the trash as {entry.id}")
    with Tree().folder(state_path("trash"), create=True) as trash:
        os.rename(folder, entry.folder)
        sync_to_disk(trash)
    drop_folder(f"{entry.folder}/{RECORD}")


def _copy_files(site: Site, folder: str, paths: list[str], named_after: list[str], mirror: Mirror) -> None:
    with Tree().folder(f"{folder}/parts") as parts:
        for path, original in zip(paths, named_after):
            if site.place.tree.stat(os.path.dirname(path)):
                with site.place.tree.folder(os.path.dirname(path)) as home:
                    mirror.update(Location(home, os.path.basename(path)), Location(parts, _part_name(original)))


def _copy_rows(site: Site, folder: str, manifest: Json) -> None:
    selections, drafts = [Rows(*one) for one in manifest["rows"]], {}
    for path in _databases(manifest):
        with site.place.tree.database(path) as db:
            db.execute("BEGIN")
            archive = _part(folder, path)
            drafts[rows.draft_archive(db, [one for one in selections if one.database == path], archive)] = archive
    put_in_place(drafts)


def _databases(manifest: Json) -> list[str]:
    """In the order of `TrashEntry.parcel`."""
    return list(dict.fromkeys(database for database, *_ in manifest["rows"]))


def _part(folder: str, path: str) -> str:
    return f"{folder}/parts/{_part_name(path)}"


def _part_name(path: str) -> str:
    return sha256_hex(os.fsencode(path))[:20]
