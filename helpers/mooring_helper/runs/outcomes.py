"""How far a prompt has come, and what its turn gave."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from ..base.errors import Refusal
from ..leases.lease import Lease
from ..leases.prompts import OPEN_STATES, Prompt, PromptQueue
from ..leases.records import Run
from ..places.sites import Site
from ..stores.screens import is_command
from ..stores.transcript import Entry
from ..stores.turns import NEVER_MS, Turn
from .parking import why_parked

if TYPE_CHECKING:
    from ..base import protocol

MAX_REPLY = 4 << 20
FLUSH_WAIT_S = 10.0  # A harness calls itself idle before it has written its reply down.


def describe_prompt(site: Site, thread: str, queue: PromptQueue, prompt: Prompt) -> protocol.PromptRecord:
    """`attended` is false once no keeper is left to take the prompt any further."""
    verdict = Lease(site.place, site.key, thread).standing()
    # Read after the run, so that a delivery which has just finished is not taken for one that was cut off.
    everyone = queue.all()
    prompt = next((one for one in everyone if one.id == prompt.id), prompt)
    run = verdict.run if verdict.state != "gone" and not verdict.reason else None
    attended = prompt.state in OPEN_STATES and run is not None
    if attended and run and prompt.state != "parked" and run.prompt != prompt.id:
        later = Lease(site.place, site.key, thread).standing().run
        attended = (later is not None and later.prompt == prompt.id) or prompt not in queue.all()
    reason = None
    if prompt.state == "parked":
        reason = _why_still_parked(prompt, everyone, run, thread)
    elif prompt.state in ("sending", "sent", "doubt") and not attended:
        is_final = run is not None or verdict.state == "gone"
        prompt, reason = _settle(site, thread, queue, prompt, is_final)
    document = queue.read(prompt)
    return {
        "id": prompt.id,
        "state": cast("protocol.PromptState", prompt.state),
        "attended": attended,
        "reason": cast("protocol.PromptReason | None", reason),
        "controller": run.controller.get("client") if run and reason == "controlled" else None,
        "ms": document.get("ms", 0),
        "client": document.get("client", ""),
        "text": document.get("text", ""),
    }


def _why_still_parked(prompt: Prompt, everyone: list[Prompt], run: Run | None, thread: str) -> str | None:
    if run is None:
        return "no_run"
    reason = why_parked(run, thread)
    is_behind = any(one.state == "parked" and one.number < prompt.number for one in everyone)
    if run.prompt == prompt.id:
        return None
    return "behind" if reason in (None, "not_taken") and (is_behind or run.prompt) else reason


def _settle(site: Site, thread: str, queue: PromptQueue, prompt: Prompt, is_final: bool) -> tuple[Prompt, str | None]:
    """A prompt that was cut off is done if the transcript holds the end of its turn, and otherwise in doubt."""
    note = queue.read_note(prompt)
    if "sinceMs" in note and "arrived" not in note:
        with suppress(OSError, Refusal):
            last = _last_entry(site, thread, queue, prompt)
            note["arrived"] = last is not None
            state = "done" if last and last.ends_turn else "doubt"
            if is_final:
                queue.write_note(prompt, note)
                prompt = queue.advance(prompt, state) or prompt
            if state == "done":
                return prompt._replace(state=state), None
    return prompt._replace(state="doubt"), "turn_cut_off" if note.get("arrived") or prompt.state == "sent" else None


def read_outcome(site: Site, thread: str, queue: PromptQueue, prompt: Prompt) -> tuple[str | None, str]:
    """The reply, and the errors. A headless turn printed them. The reply to a typed prompt is in the transcript."""
    deadline = time.monotonic() + FLUSH_WAIT_S
    with suppress(FileNotFoundError):
        reply, errors = (queue.tree.read(queue.path(prompt, ending), MAX_REPLY) for ending in ("reply", "errors"))
        if reply or prompt.state != "done":
            return reply.decode(errors="replace").strip(), errors[-4000:].decode(errors="replace")
        last = _last_entry(site, thread, queue, prompt) if "arrived" in queue.read_note(prompt) else None
        return last.text[:MAX_REPLY] if last else "", ""
    may_have_no_turn = is_command(str(queue.read(prompt).get("text")))
    while prompt.state == "done" and time.monotonic() < deadline:
        last = _last_entry(site, thread, queue, prompt)
        if last and last.kind == "message":
            return last.text[:MAX_REPLY], ""
        if last is None and may_have_no_turn:
            break
        time.sleep(0.1)
    return None, ""


def _last_entry(site: Site, thread: str, queue: PromptQueue, prompt: Prompt) -> Entry | None:
    """Of the prompt's turn. A later prompt may have the same text, so the search ends where that one began."""
    document = queue.read(prompt)
    begun = (one for one in queue.all() if one.number > prompt.number and one.state not in ("parked", "cancelled"))
    following = next(begun, None)
    until_ms = _since_ms(queue, following, NEVER_MS) if following else NEVER_MS
    # A keeper of the first release leaves no note.
    parked_ms = document["ms"] if isinstance(document.get("ms"), int) else 0
    turn = Turn(str(document.get("text")), _since_ms(queue, prompt, parked_ms), until_ms)
    sighting = site.store.sight(thread)
    if sighting:
        turn.follow(site.store.read(thread, sighting, None))
    return turn.last


def _since_ms(queue: PromptQueue, prompt: Prompt, default: int) -> int:
    since_ms = queue.read_note(prompt).get("sinceMs")
    return since_ms if isinstance(since_ms, int) else default
