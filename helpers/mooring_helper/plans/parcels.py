"""Taking a thread out of its store into a parcel, and putting a parcel into a store. Both are safe to repeat."""

from __future__ import annotations

import os
import sqlite3
from contextlib import ExitStack, contextmanager
from typing import Iterator, Mapping, Sequence

from ..base.durable import Sync, put_in_place, sync_to_disk, syncing_together
from ..base.errors import Refusal
from ..base.tree import Tree
from ..stores.base import Parcel, Rows
from . import rows
from .transfer import Location, find_obstacle, transfer


def take_out(tree: Tree, parcel: Parcel, selections: Sequence[Rows]) -> None:
    """Every database is locked before the first file moves, and its rows go only once their archive is on disk."""
    _make_folders(parcel.folder, ("rows", "files"), sync_to_disk)
    with ExitStack() as stack:
        opened = [
            (number, path, stack.enter_context(rows.locked(tree, path))) for number, path in _some(parcel.databases)
        ]
        for number, path, db in opened:
            archive, selected = f"{parcel.folder}/rows/{number}", [one for one in selections if one.database == path]
            # An archive from an earlier try is the only copy of rows that have since been deleted.
            if not os.path.exists(archive):
                rows.export(db, selected, archive)
                rows.delete(db, selected)
        _take_files(tree, parcel, sync_to_disk)
        for _, _, db in opened:
            db.execute("COMMIT")


def take_out_together(tree: Tree, loads: Mapping[str, tuple[Parcel, Sequence[Rows]]]) -> dict[str, OSError]:
    """`take_out` into new parcels, with one transaction in each database.

    Gives, by their keys in `loads`, the errors of those whose files did not all move. The caller puts these back.
    """
    with syncing_together() as sync:
        for parcel, _ in loads.values():
            _make_folders(parcel.folder, ("rows", "files") if parcel.databases else ("files",), sync)
    archives = [
        (f"{parcel.folder}/rows/{number}", path, [one for one in selections if one.database == path])
        for parcel, selections in loads.values()
        for number, path in _some(parcel.databases)
    ]
    failures = {}
    with ExitStack() as stack:
        databases = dict.fromkeys(path for _, path, _ in archives)
        opened = {path: stack.enter_context(rows.locked(tree, path)) for path in databases}
        put_in_place({rows.draft_archive(opened[path], selected, to): to for to, path, selected in archives})
        for _, path, selected in archives:
            rows.delete(opened[path], selected)
        with syncing_together() as sync:
            for key, (parcel, _) in loads.items():
                try:
                    _take_files(tree, parcel, sync)
                except OSError as error:
                    failures[key] = error
        for db in opened.values():
            db.execute("COMMIT")
    return failures


def _take_files(tree: Tree, parcel: Parcel, sync: Sync) -> None:
    for number, path in _some(parcel.paths):
        if tree.stat(os.path.dirname(path)):
            with _locations(tree, parcel, number, path) as (packed, home):
                transfer(home, packed, _token(parcel), sync)


def rehearse(tree: Tree, parcel: Parcel, shared: Sequence[str]) -> None:
    """Raises what `put_back` would meet in the store, and changes nothing."""
    _refuse_obstacles(tree, parcel)
    with ExitStack() as stack:
        _insert_rows(stack, tree, parcel, shared, False)


def put_back(
    tree: Tree, parcel: Parcel, shared: Sequence[str], keep_existing_rows: bool = False, sync: Sync = sync_to_disk
) -> None:
    """Raises Refusal("occupied") rather than overwrite anything. The parcel's row archives stay until it is dropped."""
    _refuse_obstacles(tree, parcel)
    with ExitStack() as stack:
        opened = _insert_rows(stack, tree, parcel, shared, keep_existing_rows)
        # The transcripts come last, so a harness never finds one without what belongs to it.
        for number, path in reversed(_files(parcel)):
            with _locations(tree, parcel, number, path) as (packed, home):
                if not transfer(packed, home, _token(parcel), sync):
                    raise _occupied(path)
        for db in opened:
            db.execute("COMMIT")


def _refuse_obstacles(tree: Tree, parcel: Parcel) -> None:
    for number, path in _files(parcel):
        if tree.stat(os.path.dirname(path)):
            with _locations(tree, parcel, number, path) as (packed, home):
                obstacle = find_obstacle(packed, home)
                if obstacle:
                    raise _occupied(f"{os.path.dirname(path)}/{obstacle}")


def _insert_rows(
    stack: ExitStack, tree: Tree, parcel: Parcel, shared: Sequence[str], keep_existing: bool
) -> list[sqlite3.Connection]:
    """Leaves the transactions open. A database that is gone may have been only an index, which the harness rebuilds."""
    opened = []
    for number, path in _some(parcel.databases):
        archive = f"{parcel.folder}/rows/{number}"
        if os.path.exists(archive) and tree.stat(path):
            opened.append(stack.enter_context(rows.locked(tree, path)))
            rows.insert(opened[-1], archive, shared, keep_existing)
    return opened


def _files(parcel: Parcel) -> list[tuple[int, str]]:
    return _some(parcel.paths) if os.path.isdir(f"{parcel.folder}/files") else []


@contextmanager
def _locations(tree: Tree, parcel: Parcel, number: int, path: str) -> Iterator[tuple[Location, Location]]:
    with Tree().folder(f"{parcel.folder}/files") as packed, tree.folder(os.path.dirname(path), create=True) as home:
        yield Location(packed, str(number)), Location(home, os.path.basename(path))


def _make_folders(folder: str, inner: Sequence[str], sync: Sync) -> None:
    for path in (*(f"{folder}/{name}" for name in inner), folder, os.path.dirname(folder)):
        with Tree().folder(path, create=True) as fd:
            sync(fd)


def _some(paths: list[str | None]) -> list[tuple[int, str]]:
    return [(number, path) for number, path in enumerate(paths) if path]


def _token(parcel: Parcel) -> str:
    return os.path.basename(parcel.folder)


def _occupied(path: str) -> Refusal:
    return Refusal("occupied", f"{path} exists and differs, and is never overwritten.")
