"""All that belongs to a Codex thread, and the threads that cannot do without it."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from ...base.documents import Json
from ...base.errors import Refusal
from .. import jsonl
from ..base import FREE_PAGES, Footprint, Store
from . import databases, rollouts
from .rollouts import Rollout

# Folders of the store in which a file's name starts with its thread's id.
BY_THREAD = ("shell_snapshots", "tui-thread-reference-capabilities")
SHARED_FILES = {
    "history.jsonl": "Its prompts stay in Codex's prompt history, {}.",
    "session_index.jsonl": "Its name stays in {}.",
}
TURN_INDEX = "turn_metadata_1.sqlite"


class Family(NamedTuple):
    threads: list[str]  # A thread, then its subagents.
    own: list[Rollout]
    everything: list[Rollout]
    bases: dict[str, str]  # By path, the id of the rollout that each one continues.


def family(store: Store, thread: str) -> Family:
    unread: list[str] = []
    everything = rollouts.find_all(store, unread)
    hidden = next((warning for warning in unread if "cannot be read" in warning), None)
    if hidden:
        raise Refusal("store_unreadable", f"{hidden}, so a fork of {thread} could be overlooked.")
    if not any(rollout.thread == thread for rollout in everything):
        raise Refusal("not_found", f"{store.path} has no thread {thread}.")
    children: dict[str | None, list[str]] = {}
    bases = {}
    for rollout in everything:
        header = _header(store, rollout, thread)
        children.setdefault(rollouts.parent_of(header), []).append(rollout.thread)
        base = rollouts.base_of(header)
        if base:
            bases[rollout.path] = base[0]
    threads = [thread]
    for member in threads:
        threads.extend(child for child in dict.fromkeys(children.get(member, ())) if child not in threads)
    own = [rollout for member in threads for rollout in everything if rollout.thread == member]
    return Family(threads, own, everything, bases)


def _header(store: Store, rollout: Rollout, thread: str) -> Json:
    try:
        return rollouts.header(store.tree, rollout)
    except (OSError, Refusal) as error:
        # Ids start with their time, and no rollout builds on a later thread. The thread's own can go unread.
        if rollout.id <= thread:
            return {}
        remedy = error.remedy if isinstance(error, Refusal) else None
        raise Refusal("store_unreadable", f"Cannot tell whether a fork needs {thread}: {error}", remedy) from error


def footprint(store: Store, thread: str) -> Footprint:
    databases.thread_rows(store, thread)  # Refuses a schema that is not known.
    kin = family(store, thread)
    paths = [rollout.path for rollout in kin.own]
    for folder in BY_THREAD:
        names = sorted(store.tree.scan(f"{store.path}/{folder}"))
        paths += [f"{store.path}/{folder}/{name}" for name in names if name.partition(".")[0] in kin.threads]
    ids = list(dict.fromkeys([*kin.threads, *(rollout.id for rollout in kin.own)]))
    rows = databases.rows_of(store, ids)
    remains = _remains(store, thread) + [FREE_PAGES.format(path) for path in sorted({one.database for one in rows})]
    return Footprint(kin.threads, paths, rows, _dependants(kin), remains)


def _dependants(kin: Family) -> list[str]:
    needed = {rollout.id for rollout in kin.own}
    found: list[Rollout] = []
    while True:
        more = [one for one in kin.everything if one.id not in needed and kin.bases.get(one.path) in needed]
        if not more:
            return list(dict.fromkeys(rollout.thread for rollout in found))
        needed.update(rollout.id for rollout in more)
        found += more


def _remains(store: Store, thread: str) -> list[str]:
    remains = []
    for name, sentence in SHARED_FILES.items():
        with suppress(OSError), store.tree.open(f"{store.path}/{name}") as file:
            if jsonl.mentions(file, thread.encode()):
                remains.append(sentence.format(f"{store.path}/{name}"))
    # Its rows are numbered afresh after a delete, so they could not be put back.
    index = f"{databases.folder(store)}/{TURN_INDEX}"
    return remains + ([f"The ids and positions of its turns stay in {index}."] if store.tree.stat(index) else [])
