"""Types parked prompts into an idle harness that nobody controls."""

from __future__ import annotations

import re
import time
from typing import Callable, Generator

from ..leases.prompts import Prompt, PromptQueue
from ..places.place import Place
from .control import PASTE_END, PASTE_START, Control
from .journal import Journal
from .loop import Loop
from .screen import Screen
from .terminal import Terminal
from .threads import Threads

STEP_S = 0.05
# A harness takes an Enter that comes right after a paste for part of it, and reports idle before it reads keys.
PAUSE_S = 0.5
ACCEPT_S = 30.0


class Typist:
    def __init__(
        self,
        loop: Loop,
        place: Place,
        journal: Journal,
        threads: Threads,
        control: Control,
        terminal: Terminal,
        screen: Screen,
    ) -> None:
        self._loop = loop
        self._place = place
        self._journal = journal
        self._threads = threads
        self._control = control
        self._terminal = terminal
        self._screen = screen
        self._delivery: Generator[None, None, None] | None = None

    def consider(self) -> None:
        """Called whenever the run may have become free for a prompt."""
        if self._delivery is None and self._is_free():
            queue = PromptQueue(self._place, self._journal.run.store, self._journal.run.thread)
            prompt = queue.next_parked()
            if prompt:
                self._delivery = self._deliver(queue, prompt)
                self._step()

    def pause(self) -> None:
        """The harness is ending, so nothing more is typed."""
        self._loop.cancel(self._step)

    def abandon(self) -> None:
        """The harness is gone, and its input box with it."""
        if self._delivery:
            self._delivery.close()
            self._delivery = None

    def _is_free(self) -> bool:
        run = self._journal.run
        takes_prompts = run.mode in ("interactive", "join") and run.phase == "running" and not run.restricted
        return takes_prompts and run.activity == "idle" and not self._control.is_held

    def _step(self) -> None:
        assert self._delivery
        try:
            next(self._delivery)
        except (StopIteration, OSError) as end:
            self._delivery = None
            self._loop.after(0 if isinstance(end, StopIteration) else 5, self.consider)
        else:
            self._loop.after(STEP_S, self._step)

    def _deliver(self, queue: PromptQueue, parked: Prompt) -> Generator[None, None, None]:
        thread, epoch = self._journal.run.thread, self._control.epoch

        def interrupted() -> bool:
            return self._control.is_held or self._control.epoch != epoch or self._journal.run.thread != thread

        yield from _wait(interrupted, PAUSE_S)
        if interrupted() or not self._is_free() or self._terminal.has_unread_input():
            return
        discards, last_key_s, has_entered = self._control.discards, self._control.last_key_s, False
        self._journal.update(prompt=parked.id)
        prompt, outcome = queue.advance(parked, "sending"), "doubt"
        if prompt is None:
            return
        try:
            document, before_ms = queue.read(prompt), self._threads.changed_ms()
            self._journal.event("prompt", document.get("client"), f"typed {prompt.id}")
            for keys in (self._keys_for(str(document.get("text"))), b"\r"):
                # Enter in a dialog that has opened meanwhile would answer it.
                if interrupted() or self._journal.run.activity == "waiting":
                    return
                has_entered = keys == b"\r"
                self._control.type(keys)
                yield from _wait(lambda: interrupted() or not self._terminal.has_unread_input())
                yield from _wait(interrupted, 0 if keys == b"\r" else PAUSE_S)

            def accepted() -> bool:
                return self._journal.run.activity == "working" or self._threads.changed_ms() != before_ms

            yield from _wait(lambda: accepted() or self._control.discards != discards, ACCEPT_S)
            if not accepted() or self._control.discards != discards:
                return
            prompt, outcome = queue.advance(prompt, "sent") or prompt, "sent"
            yield from _wait(lambda: self._journal.run.activity == "working", PAUSE_S)
            self._threads.look()
            yield from _wait(lambda: self._journal.run.activity == "idle" or self._journal.run.thread != thread)
            outcome = "done"
        except GeneratorExit:
            # With no Enter from us or from anyone else, the prompt never left the input box.
            if not has_entered and not interrupted() and self._control.last_key_s == last_key_s:
                outcome = "parked"
            raise
        finally:
            queue.advance(prompt, outcome)
            self._journal.update(prompt="")

    def _keys_for(self, text: str) -> bytes:
        plain = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
        if self._screen.bracketed_paste:
            return PASTE_START + plain.encode(errors="replace") + PASTE_END
        return re.sub(r"[\n\t]", " ", plain).encode(errors="replace")


def _wait(done: Callable[[], bool], limit_s: float = float("inf")) -> Generator[None, None, None]:
    deadline = time.monotonic() + limit_s
    while not done() and time.monotonic() < deadline:
        yield
