"""Which changes of one run are worth a notice."""

from __future__ import annotations

import math
from typing import NamedTuple

from ...base.documents import parse_object
from ...keeper.control import LAPSE_S
from ...leases.prompts import Prompt, PromptQueue
from ...leases.records import Run, read_run, run_folder
from ...places.place import Place
from ...places.sites import find_site
from ...system.locks import is_locked
from ...threads.history import MAX_EVENT_BYTES, finished_run
from ...threads.summaries import summarise
from ..turns import has_turn_ahead

WAITING_AFTER_S = 5.0
IDLE_AFTER_S = 1.0  # A harness can look idle for a moment in the middle of a turn.
KEEPER_CHECK_S = 5.0  # A keeper that is killed leaves its record as it was.
GIVE_UP_S = 300.0  # On a run that gets no keeper, or cannot be read.


class Event(NamedTuple):
    kind: str  # "waiting", "finished" or "failed".
    run: Run
    reason: str | None = None


class Watch:
    def __init__(self, place: Place, run_id: str) -> None:
        self.place = place
        self.is_over = False
        self._id = run_id
        self._folder = run_folder(place, run_id)
        self._stamp: object = None
        self._read_s = -math.inf
        self._kept_s: float | None = None  # When it was last seen to have a keeper, or else first looked at.
        self._run = Run()
        self._since_s = 0.0  # When its activity was seen to change.
        self._is_judged = False  # Whether that activity has had its notice, or needs none.
        self._was_attended = False  # Someone had control when it began.
        self._has_worked = self._has_had_controller = False
        self._last_answered = 0  # The number of the last prompt whose turn is done.
        self._rested_ms: int | None = None  # When its thread had last changed, at the end of the last turn.
        self._withheld_until_s = 0.0

    def look(self, now_s: float) -> Event | None:
        """While nothing changes, most looks cost one `stat`."""
        if self._kept_s is None:
            self._kept_s = now_s
        self.is_over = now_s - self._kept_s > GIVE_UP_S
        found = self.place.tree.stat(f"{self._folder}/record.json")
        stamp = found and (found.st_ino, found.st_mtime_ns, found.st_size)
        if stamp is None or stamp != self._stamp or now_s - self._read_s > KEEPER_CHECK_S:
            run = read_run(self.place, self._id)
            if run is None or (run.keeper_pid and (run.phase == "ended" or not self._has_keeper())):
                # Read again: the keeper may have left its clean mark since.
                last = finished_run(self.place, self._id)
                self.is_over = True
                return self._judge_end(last) if last and last.keeper_pid else None
            self._follow(run, now_s, is_rewritten=stamp != self._stamp)
            self._stamp, self._read_s = stamp, now_s
        return self._judge_lapse(now_s) or self._judge_activity(now_s)

    def _has_keeper(self) -> bool:
        return is_locked(self.place.tree, f"{self._folder}/lock")

    def _follow(self, run: Run, now_s: float, is_rewritten: bool) -> None:
        has_changed = (run.activity, run.activity_ms) != (self._run.activity, self._run.activity_ms)
        if is_rewritten and run.activity == "idle" and run.thread:
            # A prompt's turn can be over before the screen has shown it. The keeper still rewrites the record.
            answered = max((one.number for one in self._recent_prompts(run) if one.state == "done"), default=0)
            has_changed |= answered > self._last_answered
            self._last_answered = answered
        if has_changed:
            self._since_s, self._is_judged, self._was_attended = now_s, False, bool(run.controller)
        if run.keeper_pid:
            self._kept_s, self.is_over = now_s, False
        self._has_worked |= run.activity == "working"
        self._has_had_controller |= bool(run.controller)
        self._run = run

    def _judge_activity(self, now_s: float) -> Event | None:
        run, lasted_s = self._run, now_s - self._since_s
        if self._is_judged or run.mode == "headless" or run.phase != "running":
            return None
        if run.activity == "waiting" and lasted_s >= WAITING_AFTER_S:
            self._is_judged = True
            return Event("waiting", run)
        if run.activity != "idle" or lasted_s < IDLE_AFTER_S or has_turn_ahead(find_site(run.store), run.id):
            return None
        self._is_judged = True
        if not self._has_had_turn():
            return None
        if self._was_attended:
            self._withheld_until_s = now_s + LAPSE_S + KEEPER_CHECK_S
            return None
        return Event("finished", run)

    def _has_had_turn(self) -> bool:
        """Since it was last at rest. A harness also goes idle when it has started, and when a menu is closed."""
        run, earlier_ms = self._run, self._rested_ms
        site = find_site(run.store)
        sighting = site.store.sight(run.thread) if run.thread else None
        self._rested_ms = sighting.changed_ms if sighting else 0
        summary = summarise(site, run.thread, sighting) if sighting else None
        if sighting is None or summary is None or summary.empty:
            return False
        if earlier_ms is not None:
            return sighting.changed_ms != earlier_ms
        if run.first_prompt or self._last_answered:
            return True
        # Gemini CLI looks busy while it opens a thread, and writes to it. So there must be more: a person who could
        # have typed a prompt, or a new thread, which may have had one among the harness's arguments.
        return self._has_worked and (self._has_had_controller or summary.created_ms >= run.started_ms)

    def _judge_lapse(self, now_s: float) -> Event | None:
        """A laptop that was shut keeps control until that lapses. A turn that ended meanwhile was seen by nobody."""
        if now_s > self._withheld_until_s or self._run.controller:
            return None
        self._withheld_until_s = 0.0
        lines = self.place.tree.read(f"{self._folder}/events.jsonl", MAX_EVENT_BYTES).splitlines()[-20:]
        actions = [(parse_object(line) or {}).get("action") for line in lines]
        leavings = [action for action in actions if action in ("lapse", "detach", "takeover")]
        return Event("finished", self._run) if leavings[-1:] == ["lapse"] and self._run.activity == "idle" else None

    def _judge_end(self, run: Run) -> Event | None:
        if run.phase != "ended":
            return Event("failed", run, "its keeper was killed")
        if run.exit.get("fault"):
            return Event("failed", run, str(run.exit.get("reason") or f"exit status {run.exit.get('status')}"))
        if run.mode == "headless":
            states = {prompt.state for prompt in self._recent_prompts(run)}
            if "failed" in states:
                return Event("failed", run, "a prompt's turn ended with an error")
            return Event("finished", run) if "done" in states else None
        # With a reason it was stopped, or had been idle for too long.
        return None if run.exit.get("reason") or self._run.controller else Event("finished", run)

    def _recent_prompts(self, run: Run) -> list[Prompt]:
        """Those that changed their state during the run."""
        queue = PromptQueue(self.place, run.store, run.thread)
        markers = ((one, queue.tree.stat(queue.path(one, one.state))) for one in queue.all())
        return [one for one, found in markers if found and found.st_ctime * 1000 >= run.started_ms]
