"""All that belongs to a Codex thread, and the threads that cannot do without it."""

from __future__ import annotations

from typing import NamedTuple

from ...base.errors import Refusal
from ..base import FREE_PAGES, Footprint, Store, remembered
from ..mentions import mentions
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


class Lineage(NamedTuple):
    """What the headers of all rollouts say."""

    everything: list[Rollout]
    by_thread: dict[str, list[Rollout]]
    children: dict[str | None, list[str]]
    bases: dict[str, str]
    unread_headers: dict[str, OSError | Refusal]  # By the rollout's id.
    unread_folder: str | None  # A warning that names one.


def family(store: Store, thread: str) -> Family:
    lineage = _read_lineage(store)
    if lineage.unread_folder:
        raise Refusal("store_unreadable", f"{lineage.unread_folder}, so a fork of {thread} could be overlooked.")
    if thread not in lineage.by_thread:
        raise Refusal("not_found", f"{store.path} has no thread {thread}.")
    for rollout_id, error in lineage.unread_headers.items():
        # Ids start with their time, and no rollout builds on a later thread. The thread's own can go unread.
        if rollout_id > thread:
            remedy = error.remedy if isinstance(error, Refusal) else None
            raise Refusal("store_unreadable", f"Cannot tell whether a fork needs {thread}: {error}", remedy) from error
    threads = [thread]
    for member in threads:
        threads.extend(child for child in dict.fromkeys(lineage.children.get(member, ())) if child not in threads)
    own = [rollout for member in threads for rollout in lineage.by_thread[member]]
    return Family(threads, own, lineage.everything, lineage.bases)


@remembered
def _read_lineage(store: Store) -> Lineage:
    warnings: list[str] = []
    everything = rollouts.find_all(store, warnings)
    unread_folder = next((warning for warning in warnings if "cannot be read" in warning), None)
    lineage = Lineage(everything, {}, {}, {}, {}, unread_folder)
    for rollout in everything:
        lineage.by_thread.setdefault(rollout.thread, []).append(rollout)
        try:
            header = rollouts.header(store.tree, rollout)
        except (OSError, Refusal) as error:
            lineage.unread_headers[rollout.id] = error
            continue
        lineage.children.setdefault(rollouts.parent_of(header), []).append(rollout.thread)
        base = rollouts.base_of(header)
        if base:
            lineage.bases[rollout.path] = base[0]
    return lineage


def footprint(store: Store, thread: str) -> Footprint:
    databases.require_known_schema(store)
    kin = family(store, thread)
    paths = [rollout.path for rollout in kin.own]
    for folder in BY_THREAD:
        names = _names(store, f"{store.path}/{folder}")
        paths += [f"{store.path}/{folder}/{name}" for name in names if name.partition(".")[0] in kin.threads]
    ids = list(dict.fromkeys([*kin.threads, *(rollout.id for rollout in kin.own)]))
    rows = databases.rows_of(store, ids)
    remains = _remains(store, thread) + [FREE_PAGES.format(path) for path in sorted({one.database for one in rows})]
    return Footprint(kin.threads, paths, rows, _dependants(kin), remains)


@remembered
def _names(store: Store, folder: str) -> list[str]:
    return sorted(store.tree.scan(folder))


def _dependants(kin: Family) -> list[str]:
    needed = {rollout.id for rollout in kin.own}
    if needed.isdisjoint(kin.bases.values()):
        return []
    found: list[Rollout] = []
    while True:
        more = [one for one in kin.everything if one.id not in needed and kin.bases.get(one.path) in needed]
        if not more:
            return list(dict.fromkeys(rollout.thread for rollout in found))
        needed.update(rollout.id for rollout in more)
        found += more


def _remains(store: Store, thread: str) -> list[str]:
    sentences = {f"{store.path}/{name}": sentence for name, sentence in SHARED_FILES.items()}
    remains = [sentence.format(path) for path, sentence in sentences.items() if mentions(store, path, thread)]
    # Its rows are numbered afresh after a delete, so they could not be put back.
    index = f"{databases.folder(store)}/{TURN_INDEX}"
    return remains + ([f"The ids and positions of its turns stay in {index}."] if store.tree.stat(index) else [])
