"""All that belongs to a Claude Code thread, and where it goes in another store."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import chain

from ...base.documents import encode
from ...base.durable import sync_to_disk
from ...base.errors import Refusal
from .. import jsonl
from ..base import Footprint, MoveNeeds, Parcel, Sighting, Store
from ..mentions import mentions
from ..values import UUID
from . import layout, plans

# Folders of the store that have an entry named after each thread.
BY_THREAD = ("file-history", "image-cache", "session-env", "tasks")
TRAVELLING = ("file-history", "image-cache", "tasks")  # Claude would run another machine's scripts in session-env.


def _copies(store: Store, thread: str) -> list[dict[str, Sighting]]:
    """Newest first, and at least one."""
    if layout.is_subagent(thread):
        message = f"{thread} is a subagent, and is kept as a part of the Claude thread that started it."
        raise Refusal("unsupported", message, {"kind": "name_parent"})
    copies = sorted(layout.copies(store, thread), key=lambda family: -family[thread].changed_ms)
    if not copies:
        raise Refusal("not_found", f"{store.path} has no thread {thread}.")
    return copies


def members(store: Store, thread: str) -> list[str]:
    return list(dict.fromkeys(chain(*_copies(store, thread))))


def footprint(store: Store, thread: str) -> Footprint:
    copies = _copies(store, thread)
    transcripts = [layout.transcript_of(family[thread]).path for family in copies]
    folders = [path[:-6] for path in transcripts] + [f"{store.path}/{folder}/{thread}" for folder in BY_THREAD]
    transcripts += [path for family in copies for path in layout.flat_subagents(family)]
    threads = list(dict.fromkeys(chain(*copies)))
    own_plans, shared_plans = _plans(store, thread)
    paths = transcripts + [path for path in folders if store.tree.stat(path)] + own_plans
    remains = [f"Its plan, {path}, stays for another thread that uses it." for path in shared_plans]
    return Footprint(threads, paths, [], [], remains + _remains(store, thread))


def move_needs(store: Store, thread: str) -> MoveNeeds:
    return MoveNeeds(_plans(store, thread).shared, {})


def _plans(store: Store, thread: str) -> plans.Plans:
    return plans.find(store, [layout.transcript_of(family[thread]).path for family in layout.copies(store, thread)])


def _remains(store: Store, thread: str) -> list[str]:
    remains = []
    if mentions(store, f"{store.path}/history.jsonl", thread):
        remains.append(f"Its prompts stay in Claude's prompt history, {store.path}/history.jsonl.")
        if store.tree.stat(f"{store.path}/paste-cache"):
            remains.append(f"Long pastes of that history stay in {store.path}/paste-cache.")
    state = f"{store.env.get('CLAUDE_CONFIG_DIR') or store.home}/.claude.json"
    if mentions(store, state, thread):
        remains.append(f"Its id and its costs stay in {state}, and in the copies in {store.path}/backups.")
    return remains


def freshen(store: Store, thread: str) -> None:
    """Claude deletes transcripts, file histories and plans by their modification time."""
    for family in layout.copies(store, thread):
        for sighting in sorted(family.values(), key=lambda one: one.changed_ms):
            with store.tree.open(layout.transcript_of(sighting).path) as file:
                os.utime(file.fileno())
    for folder in BY_THREAD:
        with suppress(OSError), store.tree.folder(f"{store.path}/{folder}/{thread}") as fd:
            os.utime(fd)
    for path in chain(*_plans(store, thread)):
        with suppress(OSError), store.tree.open(path) as file:
            os.utime(file.fileno())


def adapt(store: Store, parcel: Parcel, thread: str, directory: str) -> Parcel:
    if not UUID.fullmatch(thread):
        raise Refusal("bad_usage", f"{thread} is not the id of a Claude thread.")
    project = f"{store.path}/projects/{layout.slug(directory)}"
    destinations: list[str | None] = []
    for number, path in enumerate(parcel.paths):
        above, folder, name = f"//{path}".split("/")[-3:]
        if above == "projects" and (name in (thread, f"{thread}.jsonl") or layout.AGENT_FILE.fullmatch(name)):
            destination: str | None = f"{project}/{name}"
        elif folder == "plans" and plans.PLAN_FILE.fullmatch(name):
            destination = f"{store.path}/plans/{name}"
        else:
            destination = f"{store.path}/{folder}/{thread}" if folder in TRAVELLING and name == thread else None
        if destination in destinations:
            destination = None  # An older transcript of the same id, which no resume reads.
        if destination == f"{project}/{thread}.jsonl":
            _relocate(f"{parcel.folder}/files/{number}", thread, directory)
        destinations.append(destination)
    return parcel._replace(paths=destinations)


def _relocate(path: str, thread: str, directory: str) -> None:
    """Appends the records with which Claude itself notes a thread's new directory, and that it has left a worktree."""
    record = encode({"type": "relocated", "sessionId": thread, "relocatedCwd": directory}) + b"\n"
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as transcript:
        # Claude would go back into the worktree of `claude --worktree`, and refuses a directory that is not that one.
        if jsonl.mentions(transcript, b'"worktree-state"'):
            record += encode({"type": "worktree-state", "worktreeSession": None, "sessionId": thread}) + b"\n"
    with os.fdopen(os.open(path, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "wb") as file:
        size = os.fstat(file.fileno()).st_size
        torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + record if torn else record)
        file.flush()
        sync_to_disk(file.fileno())
