"""Types parked prompts into the empty input box of an idle harness that nobody controls.

A prompt stays parked until its Enter, which is pressed only on a box that shows its text. From the paste until the box
is empty again the typist has the keyboard, and the keys of a person who attaches wait.
"""

from __future__ import annotations

import time
from contextlib import closing, suppress

from ..base.errors import Refusal
from ..base.state import now_ms
from ..leases.prompts import Prompt, PromptQueue
from ..places.place import Place
from ..stores.screens import ScreenReader, is_command
from .control import Control
from .input_box import InputBox, Steps, wait
from .journal import Journal
from .loop import Loop
from .receipt import Receipt
from .screen import Screen
from .terminal import Terminal
from .threads import Threads
from .watcher import Watcher

STEP_S, SLOW_STEP_S, SLOW_AFTER_S = 0.02, 0.25, 15.0
AFTER_KEY_S = 0.3  # For a person's last key to reach the screen.
FIND_BOX_S, LOAD_THREAD_S = 3.0, 120.0
FRAME_S = 0.2
KEYS_WAIT_S = 15.0
FIRST_RETRY_S, LAST_RETRY_S = 5.0, 600.0
PROBE = "(checking)"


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
        watcher: Watcher,
    ) -> None:
        self._loop = loop
        self._place = place
        self._journal = journal
        self._threads = threads
        self._control = control
        self._terminal = terminal
        self._screen = screen
        self._watcher = watcher
        self._delivery: Steps[None] | None = None
        self._began_s = 0.0
        self._began_with = ("", 0)  # The thread and the epoch.
        self._is_due = False  # Something changed during the delivery, so its end is no reason to rest.
        self._has_typed_command = False
        self._shown_keys: tuple[int, float | None] = (0, None)  # The last grant and key known to be on the screen.
        self._refusal = ("", 0.0, 0.0)  # A prompt that the box did not take, the pause after that, and its end.

    def consider(self) -> None:
        """Called whenever the run may have become free for a prompt."""
        self._is_due = self._delivery is not None
        if self._delivery:
            return
        queue = PromptQueue(self._place, self._journal.run.store, self._journal.run.thread)
        prompt = queue.next_parked() if self._is_free() else None
        if prompt and self._watcher.reader:
            self._began_s, self._began_with = time.monotonic(), (self._journal.run.thread, self._control.epoch)
            self._delivery = self._deliver(queue, prompt, self._watcher.reader)
            self._step()
        else:
            self._journal.update(blocked="no_box" if prompt else "")

    def pause(self) -> None:
        """The harness is ending, so nothing more is typed."""
        self._loop.cancel(self._step)

    def abandon(self) -> None:
        """The harness is gone, and its input box with it."""
        if self._delivery:
            with suppress(OSError):
                self._delivery.close()
            self._delivery = None

    def _is_free(self) -> bool:
        run = self._journal.run
        takes_prompts = run.mode in ("interactive", "join") and run.phase == "running" and not run.restricted
        return takes_prompts and bool(run.thread) and run.activity == "idle" and not self._control.is_held

    def _step(self) -> None:
        assert self._delivery
        try:
            next(self._delivery)
        except StopIteration:
            self._delivery = None
            if self._is_due:
                self._loop.after(0, self.consider)
        except (OSError, Refusal):
            self._delivery = None
            self._loop.after(FIRST_RETRY_S, self.consider)
        else:
            self._loop.after(STEP_S if time.monotonic() < self._began_s + SLOW_AFTER_S else SLOW_STEP_S, self._step)

    def _deliver(self, queue: PromptQueue, parked: Prompt, reader: ScreenReader) -> Steps[None]:
        document = queue.read(parked)
        box = InputBox(self._terminal, self._watcher, reader, str(document.get("text")))
        blocked = yield from self._find_obstacle(box, parked)
        self._journal.update(blocked="" if self._is_interrupted() else blocked)
        if blocked or self._is_interrupted():
            return
        self._is_due = True
        self._control.hold_keys()
        try:
            if box.may_hide_draft and not (yield from self._has_shown_keys(parked, reader)):
                return
            prompt = yield from self._put_in(queue, parked, box)
            if prompt:
                self._journal.event("prompt", document.get("client"), f"typed {prompt.id}")
                yield from self._send(queue, prompt, box, reader)
            elif not (yield from box.take_out(self._must_hand_over)):
                queue.advance(parked, "doubt")  # The person may send what is left in the box.
        finally:
            self._control.release_keys()
            self._journal.update(prompt="")

    def _is_interrupted(self) -> bool:
        return not self._is_free() or self._began_with != (self._journal.run.thread, self._control.epoch)

    def _must_hand_over(self) -> bool:
        """Whether a person's keys have waited for long enough, or are needed in a dialog."""
        return self._control.keys_waited_s() > (0 if self._journal.run.activity == "waiting" else KEYS_WAIT_S)

    def _find_obstacle(self, box: InputBox, parked: Prompt) -> Steps[str]:
        """Why the prompt cannot be typed, in the words of `Run.blocked`."""
        refused, _, until_s = self._refusal
        if refused == parked.id and time.monotonic() < until_s:
            self._loop.after(until_s - time.monotonic(), self.consider)
            return "not_taken"
        yield from wait(lambda: time.monotonic() > (self._control.last_key_s or 0) + AFTER_KEY_S)
        yield from wait(lambda: self._is_interrupted() or self._has_loaded_thread(), LOAD_THREAD_S)
        yield from wait(lambda: self._is_interrupted() or box.true_content() is not None, FIND_BOX_S)
        content = box.content() if self._has_loaded_thread() else None
        if content is None or not self._screen.bracketed_paste:
            self._loop.after(FIRST_RETRY_S, self.consider)  # It may start to read its keys without drawing anything.
            return "no_box"
        if content:
            return "draft"
        # Only a person or a slash command changes the thread.
        if (self._control.epoch or self._has_typed_command) and self._threads.may_have_left():
            return "other_thread"
        self._threads.look()
        return ""

    def _has_loaded_thread(self) -> bool:
        reader = self._watcher.reader
        return not (reader and reader.shows_box_early and 0 < self._threads.changed_ms() < self._journal.run.started_ms)

    def _has_shown_keys(self, parked: Prompt, reader: ScreenReader) -> Steps[bool]:
        """Whether the empty box is up to date: a starved harness can read a person's keys long before it shows them.

        It takes keys in order, so a short text that shows alone proves that. The text is taken out again.
        """
        keys = (self._control.epoch, self._control.last_key_s)
        if keys == self._shown_keys:
            return True
        probe = InputBox(self._terminal, self._watcher, reader, PROBE)
        is_alone = yield from probe.paste(self._is_interrupted)
        is_gone = yield from probe.take_out(self._must_hand_over)
        if is_alone and is_gone:
            self._shown_keys = keys
        elif not self._is_interrupted() and not probe.content():
            self._note_refusal(parked)
        return is_alone and is_gone and not self._is_interrupted()

    def _put_in(self, queue: PromptQueue, parked: Prompt, box: InputBox) -> Steps[Prompt | None]:
        """Gives the prompt, now `sending`, if Enter is to follow at once."""
        prompt = None
        if (yield from box.paste(self._is_interrupted)):
            self._journal.update(prompt=parked.id)
            with suppress(OSError):
                prompt = queue.begin(parked)
        if prompt is None:
            if not self._is_interrupted():
                self._note_refusal(parked)
            return None
        is_ready = False
        try:
            yield  # The disk took its time, in which the screen may have changed.
            self._threads.look()
            yield from wait(box.holds_text, FRAME_S)
            is_ready = box.holds_text() and not self._is_interrupted()
        finally:
            if not is_ready:
                queue.advance(prompt, "parked")
        return prompt if is_ready else None

    def _note_refusal(self, parked: Prompt) -> None:
        refused, pause_s, _ = self._refusal
        pause_s = min(2 * pause_s, LAST_RETRY_S) if refused == parked.id else FIRST_RETRY_S
        self._refusal = (parked.id, pause_s, time.monotonic() + pause_s)

    def _send(self, queue: PromptQueue, prompt: Prompt, box: InputBox, reader: ScreenReader) -> Steps[None]:
        """Presses Enter, and follows the prompt to the end of its turn."""
        outcome = "doubt"
        self._has_typed_command |= is_command(box.typed)
        try:
            with closing(Receipt(self._threads, reader, box.typed)) as receipt:
                if not (yield from box.enter(self._must_hand_over)):
                    yield from box.take_out(self._must_hand_over)
                self._control.release_keys()
                if not (yield from receipt.arrival()):
                    return
                if self._threads.current == self._began_with[0]:
                    prompt = queue.advance(prompt, "sent") or prompt
                    yield from receipt.start_of_turn()
            self._threads.look()
            yield from wait(lambda: self._has_finished(receipt))
            if not is_command(box.typed):
                self._journal.update(finished_ms=now_ms())  # Its turn may have been too quick to be seen working.
            outcome = "done"
        finally:
            # Once the run has left the thread, a look at its prompts takes this one for cut off.
            if not queue.advance(prompt, outcome):
                queue.advance(prompt._replace(state="doubt"), outcome)

    def _has_finished(self, receipt: Receipt) -> bool:
        run = self._journal.run
        if run.thread != self._began_with[0] or receipt.opened_dialog:
            return True
        # The recorded activity follows the screen after a moment.
        reading = self._watcher.read() if run.activity == "idle" else None
        return reading is not None and reading.activity in (None, "idle")
