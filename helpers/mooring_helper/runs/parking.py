"""The helper's side of parked prompts: adding them, and seeing that a keeper will deliver them."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..base.documents import Json
from ..base.durable import write_document
from ..base.errors import Obstacle, Refusal
from ..base.state import now_ms
from ..leases.lease import Lease
from ..leases.liveness import Verdict
from ..leases.prompts import Prompt, PromptQueue
from ..leases.records import Run
from ..places.sites import Site
from ..threads.claiming import Held
from . import keepers
from .launching import launch

if TYPE_CHECKING:
    from ..base import protocol


MAX_PARKED, KEPT_FINISHED = 1000, 100
# Prompts that went well do not push out those that somebody may want to send again.
KEPT_APART = (("done", "cancelled"), ("failed", "doubt", "sending", "sent"))
TRIES = 8
LOCK_WAIT_S = 30.0


def park(queue: PromptQueue, prompt_id: str, document: Json) -> Prompt:
    """Parking one id twice parks it once."""
    with queue.tree.folder(queue.folder, create=True) as folder:
        _lock(folder)
        earlier = queue.all()
        for prompt in earlier:
            if prompt.id == prompt_id:
                if queue.read(prompt).get("text") not in (None, document.get("text")):
                    raise Refusal("bad_usage", "That key was already used for other text.", {"kind": "change_key"})
                return prompt
        if sum(prompt.state == "parked" for prompt in earlier) >= MAX_PARKED:
            raise Refusal("too_large", f"The thread already has {MAX_PARKED} parked prompts.")
        prompt = Prompt(earlier[-1].number + 1 if earlier else 1, prompt_id, "parked")
        write_document(queue.tree, queue.path(prompt, "json"), {"v": 1, "ms": now_ms(), **document})
        write_document(queue.tree, queue.path(prompt, "parked"), {})
        for states in KEPT_APART:
            for old in [one for one in earlier if one.state in states][:-KEPT_FINISHED]:
                forget(queue, old)
        return prompt


def _lock(folder: int) -> None:
    """With a deadline, since a sandbox can hold this lock for ever."""
    deadline = time.monotonic() + LOCK_WAIT_S
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.01)
    raise Obstacle("held", "another command is parking a prompt for it")


def forget(queue: PromptQueue, prompt: Prompt) -> None:
    with queue.tree.folder(queue.folder) as folder:
        for ending in ("json", "reply", "errors", prompt.state):
            with suppress(FileNotFoundError):
                os.unlink(prompt.file(ending), dir_fd=folder)


class Courier(NamedTuple):
    started: bool = False  # Its run was started for this.
    types_blind: bool = False  # Its keeper is of the first release, which presses Enter without a look.


def find_courier(site: Site, thread: str, request: protocol.Launch) -> Courier:
    """Makes sure that a keeper will see to the thread's parked prompts."""
    for _ in range(TRIES):
        run = Lease(site.place, site.key, thread).standing().run
        if run:
            answer = keepers.ask(site.place, run.id, {"op": "prompt", "thread": thread})
            if not isinstance(answer, Verdict) and answer.get("accepted"):
                types = run.mode in ("interactive", "join") and not run.restricted
                return Courier(types_blind=types and not answer.get("checks"))
            if run.phase == "running" and _has_gone_on(run, thread):
                return Courier()
            keepers.await_change(site.place, run.id, ("starting", "running", "ending"), 2)
        try:
            launch(request).events.close()
            return Courier(started=True)
        except Held as held:
            if held.status.run is None or held.status.reason:
                raise
        except Refusal as refusal:
            if refusal.code != "withdrawn":
                raise
    raise Obstacle("held", "its run takes no prompts at the moment")


def _has_gone_on(run: Run, thread: str) -> bool:
    """Whether the run holds the thread but shows another, as Grok and Copilot CLI do after `/new`."""
    return run.mode == "interactive" and run.thread not in ("", thread)


def why_parked(run: Run, thread: str) -> str | None:
    """What keeps the run from the thread's next prompt, as one of `PromptReason`. None if it is about to type it."""
    if _has_gone_on(run, thread):
        return "other_thread"
    if run.mode in ("headless", "gate"):
        return "no_keyboard" if run.mode == "gate" or run.prompt else None
    if run.restricted:
        return "restricted"
    if run.controller:
        return "controlled"
    if run.activity in ("working", "waiting"):
        return run.activity
    if run.phase != "running":
        return None
    if run.activity != "idle":
        return "unreadable"
    return run.blocked if run.blocked in ("draft", "no_box", "not_taken", "other_thread") else None
