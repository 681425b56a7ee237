"""Who has which thread: runs and plans by their leases, and writers that Mooring did not start by their traces."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, Collection, Mapping, NamedTuple, cast

from ..base.errors import CannotTell, Refusal
from ..leases.held import Leases, leases_of_plans, leases_of_runs, leases_of_threads
from ..leases.lease import judge_owner, lease_name
from ..leases.liveness import Verdict, judge_run
from ..leases.records import Run, list_runs
from ..places.place import Place
from ..places.sites import Site
from ..stores.base import Doubt, Sighting, Writer
from ..system.processes import ProcessTable
from .summaries import summarise

if TYPE_CHECKING:
    from ..base import protocol


WITHOUT_KEYBOARD = {"headless": "a headless turn holds it", "gate": "a gated command holds it"}


class Status(NamedTuple):
    state: str
    reason: str | None = None
    run: Run | None = None
    writers: tuple[Writer, ...] = ()  # Those outside `run`.

    @property
    def obstacle(self) -> str:
        """What keeps others from a thread that is not free, in the words of a refusal."""
        controller = self.run.controller.get("client") if self.run else None
        running = f"it is running{f', controlled by {controller}' if controller else ''}"
        return self.reason or WITHOUT_KEYBOARD.get(self.run.mode if self.run else "", running)

    def describe(self, store_key: str, thread: str | None) -> protocol.Live:
        run = self.run
        on_screen = run is not None and run.thread == (thread or "") and self.state == "running"
        activities = [run.activity if run and on_screen else None, *(writer.activity for writer in self.writers)]
        return {
            "store": store_key,
            "id": thread,
            "state": cast("protocol.ThreadState", self.state),
            "reason": self.reason,
            "obstacle": None if self.state == "saved" else self.obstacle,
            "activity": cast("protocol.Activity | None", next(filter(None, activities), None)),
            "activityMs": (run.activity_ms or None) if run and on_screen and run.activity else None,
            "job": next((writer.job for writer in self.writers if writer.job), None),
            "directory": run.directory if run else next((w.process.cwd for w in self.writers if w.process), None),
            "run": self._describe_run(run) if run else None,
        }

    def _describe_run(self, run: Run) -> protocol.LiveRun:
        is_controlled = self.state in ("starting", "running") and run.controller
        return {
            "id": run.id,
            "startedMs": run.started_ms,
            "mode": run.mode,
            "restricted": run.restricted,
            "thread": run.thread or None,
            "controller": cast("protocol.Holder", run.controller) if is_controlled else None,
        }


SAVED = Status("saved")


class Occupancy:
    """One place at one moment. Looking also clears away the runs that are gone, and settles interrupted plans."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.table: ProcessTable | None = None
        self.blind: str | None = None  # Why no thread here can be known to be free.
        self.leases = Leases({}, {})  # Those of runs and plans, and of the threads that have been asked about.
        self.runs: dict[str, Verdict] = {}
        try:
            self._sweep()
            self.table = place.look()
            # A run that began or ended during the look must not be taken for an outsider.
            self.leases.update(leases_of_runs(place))
        except (OSError, CannotTell) as error:
            self.blind = str(error)

    def statuses(self, site: Site, sightings: Mapping[str, Sighting]) -> dict[str, Status]:
        """Every thread of the site that is not simply saved. Raises CannotTell if outside writers cannot be seen."""
        keys = site.keys
        self._read_leases(keys, sightings)
        found = outsiders(site, self.table, sightings, self.leases.ended_ms) if self.table else {}
        self._read_leases(keys, found.keys() - sightings.keys())
        for owner in self.leases.owners.values():
            if owner.store not in keys:
                continue
            verdict = self.runs.get(owner.id) or judge_owner(self.place, owner)
            if verdict.state != "gone":
                session = verdict.run.keeper_pid if verdict.run else None
                seen = found.get(owner.thread, SAVED).writers
                others = tuple(w for w in seen if w.process and w.process.session != session)
                found[owner.thread] = self._status(verdict)._replace(writers=others)
        if all(owner.store for owner in self.leases.owners.values()):
            return found
        # A damaged lease does not say whose it is, so each thread is looked up by its name.
        for thread in sightings:
            for key in keys:
                damaged = self.leases.owners.get(lease_name(key, thread))
                if damaged and not damaged.store:
                    found.setdefault(thread, self._status(judge_owner(self.place, damaged)))
        return found

    def status(self, site: Site, thread: str) -> Status:
        return self.status_of_each(site, [thread])[thread]

    def status_of_each(self, site: Site, threads: Collection[str]) -> dict[str, Status]:
        """The threads need not be in the store."""
        sightings = sight_each(site, threads)
        fallback = Status("unknown", self.blind) if self.blind else SAVED
        try:
            self._read_leases(site.keys, set(threads) - sightings.keys())
            found = self.statuses(site, sightings)
        except CannotTell as error:
            return dict.fromkeys(threads, Status("unknown", error.message))
        return {thread: found.get(thread, fallback) for thread in threads}

    def threadless(self, site: Site) -> list[Status]:
        """New runs whose harness has not yet shown which thread it made."""
        return [self._status(v) for v in self.runs.values() if v.run and not v.run.thread and v.run.store in site.keys]

    def _status(self, verdict: Verdict) -> Status:
        return Status("unknown", self.blind, verdict.run) if self.blind else Status(*verdict)

    def _sweep(self) -> None:
        for run_id in list_runs(self.place):
            verdict = judge_run(self.place, run_id)
            if verdict.state == "gone":
                from .history import retire

                retire(self.place, run_id)
            else:
                self.runs[run_id] = verdict
        self._add_leases(lambda: leases_of_plans(self.place))
        self.leases.update(leases_of_runs(self.place))

    def _read_leases(self, keys: list[str], threads: Collection[str]) -> None:
        try:
            if threads:
                self._add_leases(lambda: leases_of_threads(self.place, keys, threads))
        except OSError as error:
            if not self.blind:
                raise CannotTell(f"its leases cannot be read: {error}") from error

    def _add_leases(self, read: Callable[[], Leases]) -> None:
        """A plan that is met for the first time may have been interrupted."""
        leases, known = read(), {owner.id for owner in self.leases.owners.values()}
        if any(owner.kind not in ("run", "") and owner.id not in known for owner in leases.owners.values()):
            from ..plans.recovery import settle_interrupted

            settle_interrupted(self.place, leases)
            leases = read()
        self.leases.update(leases)


def sight_each(site: Site, threads: Collection[str]) -> dict[str, Sighting]:
    """Those of the threads that are in the store."""
    store = site.store.remembering() if len(threads) > 1 else site.store
    return {thread: seen for thread, seen in zip(threads, map(store.sight, threads)) if seen}


def outsiders(
    site: Site, table: ProcessTable, sightings: Mapping[str, Sighting], ended_ms: Mapping[str, int]
) -> dict[str, Status]:
    """The threads that the harness's own evidence shows to have a writer, or leaves in doubt."""
    try:
        writers, doubts = site.store.evidence(table)
    except (OSError, Refusal) as error:
        raise CannotTell(f"the writers of {site.store.path} cannot be checked: {error}") from error
    found: dict[str, Status] = {}
    for doubt in doubts:
        for thread in _covered(site, doubt, sightings, ended_ms):
            found[thread] = Status("unknown", doubt.reason)
    for writer in writers:
        earlier = found.get(writer.thread, SAVED).writers
        found[writer.thread] = Status("external", _name(site, writer), None, (*earlier, writer))
    return found


def _covered(site: Site, doubt: Doubt, sightings: Mapping[str, Sighting], ended_ms: Mapping[str, int]) -> list[str]:
    if doubt.thread:
        return [doubt.thread]
    real_path, keys = site.place.tree.real_path, site.keys
    changed = [
        thread
        for thread, sighting in sightings.items()
        if sighting.changed_ms > doubt.since_ms
        and all(sighting.changed_ms > ended_ms.get(lease_name(key, thread), 0) for key in keys)
    ]
    if doubt.directory is None:
        return changed
    directories = ((thread, summarise(site, thread, sightings[thread]).directory) for thread in changed)
    return [t for t, directory in directories if not directory or real_path(directory) == real_path(doubt.directory)]


def _name(site: Site, writer: Writer) -> str:
    if writer.job:
        return f"{site.harness}'s background job {writer.job} is writing it"
    if writer.process is None:
        return f"a process of {site.harness} that is out of sight holds its lock"
    return f"a {'daemon' if writer.shared else 'process'} of {site.harness} (pid {writer.process.pid}) has it open"
