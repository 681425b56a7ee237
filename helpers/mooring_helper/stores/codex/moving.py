"""Taking a Codex thread to another store. Rollouts travel unedited, since forks refer to them by offset."""

from __future__ import annotations

import os
from contextlib import closing

from ...base.documents import Json
from ...base.errors import Refusal
from ..base import MoveNeeds, Parcel, Store
from ..values import count, dig
from . import belongings, databases, rollouts

# The others hold logs, and indexes that Codex rebuilds from the rollouts.
TRAVELLING = (databases.STATE, "goals_1.sqlite", "queue_1.sqlite")
LOCAL_COLUMNS = ("project_id", "thread_section_id", "section_position", "section_entered_at_ms")


def move_needs(store: Store, thread: str) -> MoveNeeds:
    kin = belongings.family(store, thread)
    by_id = {rollout.id: rollout for rollout in kin.everything}
    needs: dict[str, int] = {}
    for rollout in kin.own:
        if rollout.path not in kin.bases:
            continue
        for base, size in rollouts.ancestry(store.tree, rollout, by_id):
            if base.thread not in kin.threads:
                needs[base.id] = max(size, needs.get(base.id, 0))
    return MoveNeeds([by_id[base].path for base in needs], {"needs": needs})


def adapt(store: Store, parcel: Parcel, directory: str, notes: Json) -> Parcel:
    existing = databases.existing(store)
    if databases.state_path(store) not in existing:
        message = f"Codex has not run with {store.path} yet, so there is no database to keep the thread's name."
        raise Refusal("refused", message, {"kind": "start_harness", "harness": "Codex"})
    present = {rollout.id: rollout for rollout in rollouts.find_all(store, [])}
    paths: list[str | None] = []
    for number, path in enumerate(parcel.paths):
        folder, name = f"/{path}".split("/")[-2:]
        match = rollouts.NAME.fullmatch(name)
        if not match:
            paths.append(None)  # What else a thread owns describes the machine that it ran on.
        elif number not in parcel.borrowed:
            day = rollouts.ARCHIVE if folder == rollouts.ARCHIVE else f"sessions/{match['day'].replace('-', '/')}"
            paths.append(f"{store.path}/{day}/{name}")
        else:
            base = present.get(match["rewind"] or match["thread"])
            if base is None:
                paths.append(f"{store.path}/{rollouts.ARCHIVE}/{name}")  # Forks find it there, and lists leave it out.
            else:
                suffices = base.compressed or base.status.st_size >= count(dig(notes, "needs", base.id))
                paths.append(None if suffices else base.path)
    targets: list[str | None] = []
    for number, path in enumerate(parcel.databases):
        name = os.path.basename(path or "")
        target = f"{databases.folder(store)}/{name}"
        targets.append(target if name in TRAVELLING and target in existing else None)
        if name == databases.STATE:
            _rewrite_rows(f"{parcel.folder}/rows/{number}", [path for path in paths if path], directory)
    return parcel._replace(paths=paths, databases=targets)


def _rewrite_rows(rows_file: str, paths: list[str], directory: str) -> None:
    """A row names its rollout by absolute path, which Codex would follow to wherever it leads."""
    import sqlite3

    plain = (path[:-4] if path.endswith(".zst") else path for path in paths)
    by_name = {os.path.basename(path): path for path in plain}
    with closing(sqlite3.connect(rows_file)) as rows, rows:
        columns = {row[0] for row in rows.execute("SELECT name FROM pragma_table_info('threads')")}
        if not columns:
            return
        for thread, old in rows.execute("SELECT id, rollout_path FROM threads").fetchall():
            new = by_name.get(os.path.basename(str(old)))
            if new:
                rows.execute("UPDATE threads SET rollout_path = ?, cwd = ? WHERE id = ?", [new, directory, thread])
            else:
                rows.execute("DELETE FROM threads WHERE id = ?", [thread])
        for column in columns.intersection(LOCAL_COLUMNS):
            rows.execute(f"UPDATE threads SET {column} = NULL")
