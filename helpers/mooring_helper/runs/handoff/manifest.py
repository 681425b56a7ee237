"""What the incoming side needs to know."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from typing import TYPE_CHECKING

from ...base.errors import Refusal
from ...leases.prompts import PromptQueue
from ...places.sites import Site
from ...threads.reading.digest import Digest, digest
from ...threads.summaries import summarise

if TYPE_CHECKING:
    from ...base import protocol


MAX_MESSAGES, MAX_FILES, MAX_PROMPTS, MAX_TEXT = 6, 100, 10, 1500


def build_manifest(site: Site, thread: str, goal: str, notes: str | None, directory: str | None) -> protocol.Manifest:
    """`directory` is that of the thread's run, if it has one."""
    sighting = site.store.sight(thread)
    summary = summarise(site, thread, sighting) if sighting else None
    story = Digest(None, [], None, 0, [])
    with suppress(Refusal):  # A harness with no store has no conversation to quote.
        story = digest(site.store, thread, last=MAX_MESSAGES)
    queue = PromptQueue(site.place, site.key, thread)
    parked = [prompt for prompt in queue.all() if prompt.state == "parked"][:MAX_PROMPTS]
    return {
        "goal": goal,
        "notes": notes,
        "directory": directory or (summary.directory if summary else None),
        "branch": summary.branch if summary else None,
        "files": [path[:300] for path in story.files[-MAX_FILES:]],
        "messages": [
            {"kind": "prompt" if entry.kind == "prompt" else "message", "text": _clip(entry.text)}
            for entry in story.last
        ],
        "parkedPrompts": [_clip(str(queue.read(prompt).get("text"))) for prompt in parked],
    }


def fingerprint(manifest: protocol.Manifest) -> str:
    """SHA-256 of the manifest as compact UTF-8 JSON with sorted keys."""
    canonical = json.dumps(manifest, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _clip(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"
