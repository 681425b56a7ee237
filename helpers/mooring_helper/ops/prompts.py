"""Sending prompts to a thread."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from ..base import ledger
from ..base.errors import Refusal
from ..leases.lease import Lease
from ..leases.prompts import Prompt, PromptQueue
from ..places.sites import Site, find_site
from ..runs import keepers, outcomes, parking
from ..system.writable import require_writable
from ..threads.claiming import Held
from ..threads.occupancy import Occupancy

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["cancel", "entries", "send", "wait"]

WAIT_S = 10.0


def send(params: protocol.PromptsSend) -> protocol.PromptsSendReply:
    """Parks the prompt, and answers once a keeper has undertaken to deliver it. A refused prompt is never delivered."""
    require_writable()
    site, thread, queue = _open(params)
    status = Occupancy(site.place).status(site, thread)
    is_repeat = any(prompt.id == params["key"] for prompt in queue.all())
    if not is_repeat and status.reason and status.state != "starting" and not params["launch"]["assumeStopped"]:
        raise Held(thread, status)
    if not is_repeat and "onlyRun" in params and (status.run is None or status.run.id != params["onlyRun"]):
        raise Refusal("forbidden", "The run that this prompt was for has ended.")
    document = {
        "text": params["text"],
        "client": params["client"]["name"],
        "argv": params["argv"],
        "env": params["env"],
    }
    prompt, courier = parking.park(queue, params["key"], document), parking.Courier()
    try:
        if prompt.state == "parked" and not params["argv"] and not status.run:
            raise Refusal("unsupported", f"{site.harness} cannot run a turn without a screen.")
        if prompt.state == "parked":
            courier = parking.find_courier(site, thread, params["launch"])
    except (Refusal, OSError):
        # An earlier try may have been acknowledged, so a repeat leaves the prompt parked for as long as the thread
        # is here. A thread does not move away from a prompt that was acknowledged.
        is_here = site.store.sight(thread) and Lease(site.place, site.key, thread).standing().state != "moving"
        cancelled = None if is_repeat and is_here else queue.advance(prompt, "cancelled")
        if cancelled:
            parking.forget(queue, cancelled)  # Its key can then be tried again.
            raise
    described = outcomes.describe_prompt(site, thread, queue, prompt)
    return {"started": courier.started, "typesBlind": courier.types_blind, "prompt": described}


def entries(params: protocol.PromptsEntries) -> protocol.PromptsEntriesReply:
    site, thread, queue = _open(params)
    return {"prompts": [outcomes.describe_prompt(site, thread, queue, prompt) for prompt in queue.all()[-1200:]]}


def cancel(params: protocol.PromptsCancel) -> protocol.PromptsCancelReply:
    require_writable()
    site, thread, queue = _open(params)
    prompt = _find(queue, params["prompt"])
    if prompt.state == "parked" and queue.advance(prompt, "cancelled"):
        ledger.log_event(site.key, thread, "cancel", params["client"]["name"], f"prompt {prompt.id}")
        run = Lease(site.place, site.key, thread).standing().run
        if run and run.blocked:
            keepers.ask(site.place, run.id, {"op": "prompt", "thread": thread})  # The next one may fare better.
    return {"prompt": outcomes.describe_prompt(site, thread, queue, prompt)}


def wait(params: protocol.PromptsWait) -> protocol.PromptsWaitReply:
    """Returns after a while even so: the client asks again, and a helper whose client has gone can exit."""
    site, thread, queue = _open(params)
    prompt, deadline = _find(queue, params["prompt"]), time.monotonic() + WAIT_S
    while True:
        described = outcomes.describe_prompt(site, thread, queue, prompt)
        if not described["attended"]:
            reply, errors = outcomes.read_outcome(site, thread, queue, prompt._replace(state=described["state"]))
            return {"prompt": described, "reply": reply, "errors": errors}
        if time.monotonic() > deadline:
            return {"prompt": described, "reply": None, "errors": ""}
        time.sleep(0.1)


def _open(params: protocol.ThreadAddress) -> tuple[Site, str, PromptQueue]:
    site = find_site(params["storeKey"])
    return site, params["id"], PromptQueue(site.place, site.key, params["id"])


def _find(queue: PromptQueue, prompt_id: str) -> Prompt:
    for prompt in queue.all():
        if prompt.id == prompt_id:
            return prompt
    raise Refusal("not_found", f"The thread has no prompt {prompt_id}.")
