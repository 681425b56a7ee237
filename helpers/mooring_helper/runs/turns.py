"""Whether an agent that shows itself idle is only about to begin a turn."""

from __future__ import annotations

from contextlib import suppress

from ..base.errors import Refusal
from ..base.state import now_ms
from ..leases.liveness import judge_run
from ..leases.prompts import OPEN_STATES, Prompt, PromptQueue
from ..leases.records import Run, read_run
from ..places.sites import Site
from ..stores.base import Sighting
from ..stores.transcript import Entry
from .parking import why_parked

# A slash command may start no turn, and a turn that fails may leave no reply.
NO_REPLY_AFTER_MS = 5000
# Text that is not even in the transcript by then was not taken for a prompt.
NO_PROMPT_AFTER_MS = 60_000
# A harness that is starting calls itself idle before it has drawn its input box.
NO_BOX_AFTER_MS = 15_000


def has_turn_ahead(site: Site, run_id: str) -> bool:
    """True while a prompt that the run can deliver has not had its turn, and also if the run is idle no longer."""
    earlier = read_run(site.place, run_id)
    # The prompts come before the run: a turn that begins in between cannot be missed in both.
    prompts = PromptQueue(site.place, site.key, earlier.thread).all() if earlier and earlier.thread else []
    verdict = judge_run(site.place, run_id)
    run = verdict.run
    if run is None or verdict.state != "running" or run.mode == "headless" or run.activity in ("working", "waiting"):
        return True
    return any(_is_pending(prompt, run) for prompt in prompts) or _awaits_first_turn(site, run)


def _is_pending(prompt: Prompt, run: Run) -> bool:
    if prompt.id == run.prompt:
        return prompt.state in OPEN_STATES
    if prompt.state != "parked":
        return False
    reason = why_parked(run, run.thread)
    return reason is None or (reason == "no_box" and abs(now_ms() - run.activity_ms) < NO_BOX_AFTER_MS)


def _awaits_first_turn(site: Site, run: Run) -> bool:
    """A harness that is given a prompt as an argument is idle for a moment before it takes it up."""
    if not run.first_prompt or run.thread != run.first_thread:
        return False
    kinds, changed_ms = set(), 0
    with suppress(OSError, Refusal):
        sighting = site.store.sight(run.thread) if run.thread else None
        if sighting:
            kinds, changed_ms = _first_kinds(site, run.thread, sighting), sighting.changed_ms
    if kinds - {"prompt"}:
        return False
    limit_ms = NO_PROMPT_AFTER_MS if run.first_prompt == "text" and not kinds else NO_REPLY_AFTER_MS
    return abs(now_ms() - max(run.activity_ms, changed_ms)) < limit_ms


def _first_kinds(site: Site, thread: str, sighting: Sighting) -> set[str]:
    """The kinds of the thread's entries, up to the first that is no prompt."""
    kinds: set[str] = set()
    for item in site.store.read(thread, sighting, None):
        if isinstance(item, Entry):
            kinds.add(item.kind)
            if item.kind != "prompt":
                break
    return kinds
