"""The helper's side of parked prompts: adding them, seeing that a keeper will deliver them, and reading the outcome."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from ..base.documents import Json
from ..base.durable import write_document
from ..base.errors import Obstacle, Refusal
from ..base.state import now_ms
from ..leases.lease import Lease
from ..leases.liveness import Verdict
from ..leases.prompts import OPEN_STATES, Prompt, PromptQueue
from ..places.sites import Site
from ..stores.transcript import Entry
from ..threads.claiming import Held
from . import keepers
from .launching import launch

if TYPE_CHECKING:
    from ..base import protocol


MAX_PARKED, KEPT_FINISHED = 1000, 100
# Prompts that went well do not push out those that somebody may want to send again.
KEPT_APART = (("done", "cancelled"), ("failed", "doubt", "sending", "sent"))
MAX_REPLY = 4 << 20
TRIES = 8
LOCK_WAIT_S = 30.0
FLUSH_WAIT_S = 10.0  # A harness calls itself idle before it has written its reply down.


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


def find_courier(site: Site, thread: str, request: protocol.Launch) -> bool:
    """Makes sure that a keeper will see to the thread's parked prompts. True if it had to start one."""
    for _ in range(TRIES):
        run = Lease(site.place, site.key, thread).standing().run
        if run:
            answer = keepers.ask(site.place, run.id, {"op": "prompt", "thread": thread})
            if not isinstance(answer, Verdict) and answer.get("accepted"):
                return False
            keepers.await_change(site.place, run.id, ("starting", "running", "ending"), 2)
        try:
            launch(request).events.close()
            return True
        except Held as held:
            if held.status.run is None or held.status.reason:
                raise
        except Refusal as refusal:
            if refusal.code != "withdrawn":
                raise
    raise Obstacle("held", "its run takes no prompts at the moment")


def describe_prompt(site: Site, thread: str, queue: PromptQueue, prompt: Prompt) -> protocol.PromptRecord:
    """`attended` is false once no keeper is left to take the prompt any further."""
    verdict = Lease(site.place, site.key, thread).standing()
    # Read after the run, so that a delivery which has just finished is not taken for one that was cut off.
    prompt = next((one for one in queue.all() if one.id == prompt.id), prompt)
    run = verdict.run if verdict.state != "gone" and not verdict.reason else None
    attended = prompt.state in OPEN_STATES and run is not None
    if attended and run and prompt.state != "parked" and run.prompt != prompt.id:
        later = Lease(site.place, site.key, thread).standing().run
        attended = (later is not None and later.prompt == prompt.id) or prompt not in queue.all()
    document = queue.read(prompt)
    return {
        "id": prompt.id,
        "state": "doubt" if prompt.state == "sending" and not attended else cast("protocol.PromptState", prompt.state),
        "attended": attended,
        "ms": document.get("ms", 0),
        "client": document.get("client", ""),
        "text": document.get("text", ""),
    }


def read_outcome(site: Site, thread: str, queue: PromptQueue, prompt: Prompt) -> tuple[str | None, str]:
    """The reply, and the errors. A headless turn printed them. The reply to a typed prompt is in the transcript."""
    with suppress(FileNotFoundError):
        reply, errors = (queue.tree.read(queue.path(prompt, ending), MAX_REPLY) for ending in ("reply", "errors"))
        return reply.decode(errors="replace").strip(), errors[-4000:].decode(errors="replace")
    if prompt.state != "done":
        return None, ""
    text, deadline = str(queue.read(prompt).get("text")), time.monotonic() + FLUSH_WAIT_S
    while True:
        last = _last_entry_of_turn(site, thread, text)
        if last and last.kind == "message":
            return last.text[:MAX_REPLY], ""
        if time.monotonic() > deadline:
            return None, ""
        time.sleep(0.1)


def _last_entry_of_turn(site: Site, thread: str, text: str) -> Entry | None:
    """Of the latest turn that `text` began. A harness may rewrap a paste, so white space is passed over."""
    wanted, sighting = "".join(text.split())[:200], site.store.sight(thread)
    last, is_ours = None, False
    for item in site.store.read(thread, sighting, None) if sighting else ():
        if isinstance(item, Entry):
            is_ours = wanted in "".join(item.text.split()) if item.kind == "prompt" else is_ours
            last = item if is_ours else last
    return last
