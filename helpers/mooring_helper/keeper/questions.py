"""Serves the requests about a waiting agent's question. The keeper loads this only when there is one.

An answer moves the dialog's selection, one arrow key at a time, and presses Enter on it. Each key is written only
while nobody has control and the screen shows that very occurrence, with every earlier key read.
"""

from __future__ import annotations

import re
import time
from typing import Callable

from ..base.documents import Json
from ..base.state import now_ms
from .connection import Connection
from .input_box import Steps, wait
from .journal import Journal
from .loop import Loop
from .occurrences import Occurrence, Occurrences
from .requests import Requests
from .terminal import Terminal
from .threads import Threads
from .watcher import Watcher

STEP_S = 0.02
RESPOND_S = 10.0  # For a harness to read a key and show its effect, on a loaded machine.
LEAVE_S = 2.0
LAG_S = 1.0  # How long after a question has appeared the run may come to count as waiting.
MAX_OUTCOMES = 20
# A label may quote the conversation, which stays out of the log.
VERDICT = re.compile(r"(?:yes|no|allow|approve|deny|reject)\b", re.IGNORECASE)
CLOSED, UNRESPONSIVE, UNCONFIRMED = {"kind": "closed"}, {"kind": "unresponsive"}, {"kind": "unconfirmed"}


class NotAnswered(Exception):
    def __init__(self, outcome: Json) -> None:
        self.outcome = outcome


class Questions:
    def __init__(
        self, loop: Loop, journal: Journal, threads: Threads, requests: Requests, terminal: Terminal, watcher: Watcher
    ) -> None:
        self.occurrences = Occurrences(journal, requests.control, terminal, requests.screen, watcher)
        self._loop = loop
        self._journal = journal
        self._threads = threads
        self._control = requests.control
        self._screen = requests.screen
        self._terminal = terminal
        self._watcher = watcher
        self._serving: dict[Connection, Steps[Json]] = {}
        self._outcomes: dict[str, Json] = {}  # By the request's key.
        self._is_answering = False
        self._epoch = 0  # When the answer that is under way began.
        self._entered_s = 0.0  # When an answer was last entered whose question was not seen to go.
        self._proven_s = 0.0  # When the screen was last known to show the effect of every key.

    def serve(self, connection: Connection, request: Json) -> None:
        connection.on_message = lambda _: None
        self._serving[connection] = self._read() if request["op"] == "question" else self._answer_once(request)
        self._loop.after(0, self._step)

    def finish(self) -> None:
        """The harness is ending, as an answer may have made it. With no screen left, no request has long to go."""
        self.occurrences.close()
        self._step()

    def _step(self) -> None:
        for connection, steps in list(self._serving.items()):
            try:
                next(steps)
            except StopIteration as end:
                del self._serving[connection]
                connection.finish(end.value)
        if self._serving:
            self._loop.after(STEP_S, self._step)

    def _read(self) -> Steps[Json]:
        yield from wait(lambda: not self._is_answering, LEAVE_S)
        occurrence = None if self._is_answering else (yield from self.occurrences.find())
        return {"kind": "read", "question": occurrence.describe() if occurrence else None}

    def _answer_once(self, request: Json) -> Steps[Json]:
        """Answers take turns, so of two for one question the second finds it closed."""
        key = str(request.get("key"))
        if not (yield from wait(lambda: not self._is_answering, 3 * RESPOND_S)):
            return UNCONFIRMED
        if key not in self._outcomes:
            self._is_answering = True
            try:
                outcome = yield from self._answer(request)
            except NotAnswered as refusal:
                outcome = refusal.outcome
            finally:
                self._is_answering = False
            if outcome["kind"] not in ("answered", "unconfirmed"):
                return outcome
            self._outcomes = {**dict(list(self._outcomes.items())[-MAX_OUTCOMES:]), key: outcome}
        return self._outcomes[key]

    def _answer(self, request: Json) -> Steps[Json]:
        self._epoch = self._control.epoch
        self._require_free()
        occurrence = yield from self.occurrences.find()
        if occurrence is None or occurrence.id != request.get("question"):
            return CLOSED
        question = occurrence.describe()
        choice = next((one for one in question["choices"] if one["key"] == request.get("choice")), None)
        if choice is None:
            return {"kind": "no_such_choice", "question": question}
        position = int(choice["key"]) - 1
        yield from self._prove_screen(occurrence)
        yield from self._select(occurrence, position)
        yield from self._await_shown(occurrence, lambda: occurrence.dialog.selected == position)
        self._terminal.type(b"\x1b" if position == occurrence.dialog.by_escape else b"\r")
        verdict = VERDICT.match(choice["label"])
        chosen = f"choice {choice['key']} ({verdict.group()})" if verdict else f"choice {choice['key']}"
        client = request.get("client")
        name = client.get("name") if isinstance(client, dict) else None
        self._journal.event("answer", name, f"{chosen} of question {occurrence.id}")
        kind = yield from self._follow_enter(occurrence)
        if kind != "answered":
            what = "did not read" if kind == "unresponsive" else "was not seen to take"
            self._journal.event("unanswered", name, f"the harness {what} the answer to {occurrence.id}")
        return {"kind": kind, "question": question, "choice": choice}

    def _prove_screen(self, occurrence: Occurrence) -> Steps[None]:
        """Makes sure that an earlier key has not already answered the question, if there was one since it appeared.

        A starved harness can read a key long before it shows the effect. It takes keys and changes of size in order,
        so what it draws when it is asked to draw again is up to date.
        """
        key_s = max(occurrence.pressed_s, self._entered_s)
        appeared_s = time.monotonic() - max(0, now_ms() - occurrence.waiting_ms) / 1000 - LAG_S
        if key_s <= max(appeared_s, self._proven_s):
            return
        yield from self._await_shown(occurrence, lambda: time.monotonic() > key_s + LAG_S)
        total, asked_s = self._screen.total, time.monotonic()
        self._watcher.ask_for_redraw()
        # A spinner's frame is no proof: the dialog itself must have been written again.
        needed = sum(map(len, occurrence.dialog.labels))
        yield from self._await_shown(occurrence, lambda: self._screen.total >= total + needed)
        self._proven_s = asked_s

    def _select(self, occurrence: Occurrence, position: int) -> Steps[None]:
        for _ in occurrence.dialog.labels:
            yield from self._await_shown(occurrence)
            if occurrence.dialog.selected == position:
                return
            yield from self._move(occurrence, position)
        raise NotAnswered(UNRESPONSIVE)

    def _move(self, occurrence: Occurrence, position: int) -> Steps[None]:
        before = occurrence.dialog.selected
        self._terminal.type(occurrence.dialog.key_towards(position))
        try:
            yield from self._await_shown(occurrence, lambda: occurrence.dialog.selected != before)
        except NotAnswered:
            self._take_back()
            raise

    def _await_shown(self, occurrence: Occurrence, is_ready: Callable[[], bool] = lambda: True) -> Steps[None]:
        """Returns at a moment at which a key may be written."""

        def is_shown() -> bool:
            self._require_free()
            if not self.occurrences.is_open(occurrence):
                raise NotAnswered(CLOSED)
            return self.occurrences.is_shown(occurrence) and is_ready()

        def is_still_so() -> bool:
            self._threads.look()  # The harness's own evidence can be ahead of its screen.
            return is_shown()

        if not (yield from wait(lambda: is_shown() and is_still_so(), RESPOND_S)):
            raise NotAnswered(UNRESPONSIVE)

    def _follow_enter(self, occurrence: Occurrence) -> Steps[str]:
        """What became of the Enter that has just been written, as the kind of the reply."""
        before = self._screen.picture().cells
        self._entered_s = time.monotonic()

        def has_left() -> bool:
            return not self.occurrences.is_open(occurrence)

        yield from wait(lambda: has_left() or not self._terminal.has_unread_input(), RESPOND_S)
        if self._take_back():
            return "unresponsive"
        # The next question may have the same words, and come with no gap. Then only the rest of the screen changes.
        yield from wait(lambda: has_left() or self._screen.picture().cells != before, RESPOND_S)
        yield from wait(has_left, LEAVE_S)
        # A grant drops unread keys, and what follows may be the person's doing.
        is_own = self._control.pressed_s < self._entered_s
        if has_left() and is_own:
            self._entered_s = 0.0
            return "answered"
        self.occurrences.close()
        has_changed = self._screen.picture().cells != before
        return "answered" if has_changed and self._control.epoch == self._epoch else "unconfirmed"

    def _take_back(self) -> bool:
        """Drops a key that the harness has not read, which could reach anything later. True if there was one."""
        is_unread = self._control.epoch == self._epoch and self._terminal.has_unread_input()
        if is_unread:
            self._terminal.discard_input()
        return is_unread

    def _require_free(self) -> None:
        if self._control.is_held:
            raise NotAnswered({"kind": "held", "by": self._control.holder()})
        if self._control.epoch != self._epoch:
            raise NotAnswered(CLOSED)  # A takeover fences an answer too, even if it has left control free.
