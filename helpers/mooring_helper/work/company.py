"""The agents that are at work in a directory of the host, whoever started them."""

from __future__ import annotations

import os
import sqlite3
from typing import Iterator, NamedTuple

from ..base.errors import CannotTell, Refusal
from ..places.place import Place
from ..places.sites import Site, discover
from ..threads.occupancy import Occupancy, Status
from ..threads.summaries import summarise


class Agent(NamedTuple):
    harness: str
    name: str | None  # Its thread's id, or else its run's. None if there is no telling.
    key: str  # The same for all the threads of one run or process.
    directories: list[str]  # Real paths: where it was launched, where it is now, and its thread's own.
    is_certain: bool
    obstacle: str

    def is_in(self, folder: str) -> bool:
        return any(f"{directory}/".startswith(f"{folder}/") for directory in self.directories)


def find_agents(doubts: list[str] | None = None) -> list[Agent]:
    """With `doubts`, every store is scanned for threads that may have a writer, and it gets each look that failed."""
    seen = Occupancy(Place())
    failures = [seen.blind] if seen.blind else []
    agents: list[Agent] = []
    for site in discover(seen.place, seen.table):
        try:
            agents += _of_site(seen, site, is_thorough=doubts is not None)
        except (OSError, Refusal, sqlite3.Error) as error:
            failures.append(f"the {site.harness} store {site.store.path} cannot be checked: {error}")
    if doubts is not None:
        doubts += failures
    return agents


def require_deserted(name: str, *folders: str) -> None:
    """Refuses while a thread in one of the worktree's folders has a writer, or may."""
    doubts: list[str] = []
    found = [agent for agent in find_agents(doubts) if any(map(agent.is_in, folders))]
    for agent in sorted(found, key=lambda one: not one.is_certain):
        who = f"the {agent.harness} thread {agent.name}" if agent.name else f"a thread of {agent.harness}"
        if not agent.is_certain:
            raise CannotTell(f"Mooring cannot tell whether {who} in the worktree {name} has a writer: {agent.obstacle}")
        message = f"The worktree {name} is in use by {who}: {agent.obstacle}."
        raise Refusal("held", message, {"kind": "stop_thread", "id": agent.name or ""})
    if doubts:
        raise CannotTell(f"Mooring cannot tell whether the worktree {name} is in use: {doubts[0]}")


def _of_site(seen: Occupancy, site: Site, is_thorough: bool) -> Iterator[Agent]:
    statuses = seen.statuses(site, site.store.scan([]) if is_thorough else {})
    for thread, status in statuses.items():
        sighting = site.store.sight(thread)
        yield _describe(site, thread, status, summarise(site, thread, sighting).directory if sighting else None)
    for status in seen.threadless(site):
        yield _describe(site, status.run.id if status.run else "", status, None)
    if is_thorough and seen.table:
        # A harness that has saved nothing yet covers no thread, and may be editing files all the same.
        for doubt in site.store.evidence(seen.table).doubts:
            if doubt.directory:
                yield Agent(site.harness, None, doubt.reason, [os.path.realpath(doubt.directory)], False, doubt.reason)


def _describe(site: Site, name: str, status: Status, stored: str | None) -> Agent:
    # A daemon's own directory says nothing of the threads that it serves.
    processes = [writer.process for writer in status.writers if writer.process and not writer.shared]
    paths = [status.run and status.run.directory, stored, *(process.cwd for process in processes)]
    key = status.run.id if status.run else str(processes[0].pid) if processes else name
    directories = [os.path.realpath(path) for path in paths if path and os.path.isabs(path) and "\0" not in path]
    return Agent(site.harness, name, key, directories, status.state != "unknown", status.obstacle)
