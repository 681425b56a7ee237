"""All that belongs to a Claude Code thread, and where it goes in another store."""

from __future__ import annotations

import os
from contextlib import suppress

from ...base.documents import encode
from ...base.errors import Refusal
from .. import jsonl
from ..base import Footprint, Parcel, Store
from ..values import UUID
from . import layout

# Folders of the store that have an entry named after each thread.
BY_THREAD = ("file-history", "session-env", "tasks")
TRAVELLING = ("file-history", "tasks")  # Claude runs the scripts in session-env, which are another machine's.


def footprint(store: Store, thread: str) -> Footprint:
    if layout.is_subagent(thread):
        message = f"{thread} is a subagent, and is kept as a part of the Claude thread that started it."
        raise Refusal("unsupported", message, {"kind": "name_parent"})
    copies = sorted(layout.copies(store, thread), key=lambda family: -family[thread].changed_ms)
    if not copies:
        raise Refusal("not_found", f"{store.path} has no thread {thread}.")
    transcripts = [layout.transcript_of(family[thread]).path for family in copies]
    folders = [path[:-6] for path in transcripts] + [f"{store.path}/{folder}/{thread}" for folder in BY_THREAD]
    transcripts += [path for family in copies for path in layout.flat_subagents(family)]
    threads = list(dict.fromkeys(member for family in copies for member in family))
    remains = []
    with suppress(OSError), store.tree.open(f"{store.path}/history.jsonl") as history:
        if jsonl.mentions(history, thread.encode()):
            remains.append(f"Its prompts stay in Claude's prompt history, {store.path}/history.jsonl.")
    return Footprint(threads, transcripts + [path for path in folders if store.tree.stat(path)], [], [], remains)


def freshen(store: Store, thread: str) -> None:
    """Claude deletes transcripts and file histories by their modification time."""
    for family in layout.copies(store, thread):
        for sighting in sorted(family.values(), key=lambda one: one.changed_ms):
            with store.tree.open(layout.transcript_of(sighting).path) as file:
                os.utime(file.fileno())
    for folder in BY_THREAD:
        with suppress(OSError), store.tree.folder(f"{store.path}/{folder}/{thread}") as fd:
            os.utime(fd)


def adapt(store: Store, parcel: Parcel, thread: str, directory: str) -> Parcel:
    if not UUID.fullmatch(thread):
        raise Refusal("bad_usage", f"{thread} is not the id of a Claude thread.")
    project = f"{store.path}/projects/{layout.slug(directory)}"
    destinations: list[str | None] = []
    for number, path in enumerate(parcel.paths):
        above, folder, name = f"//{path}".split("/")[-3:]
        if above == "projects" and (name in (thread, f"{thread}.jsonl") or layout.AGENT_FILE.fullmatch(name)):
            destination: str | None = f"{project}/{name}"
        else:
            destination = f"{store.path}/{folder}/{thread}" if folder in TRAVELLING and name == thread else None
        if destination in destinations:
            destination = None  # An older transcript of the same id, which no resume reads.
        if destination == f"{project}/{thread}.jsonl":
            _relocate(f"{parcel.folder}/files/{number}", thread, directory)
        destinations.append(destination)
    return parcel._replace(paths=destinations)


def _relocate(path: str, thread: str, directory: str) -> None:
    """Appends the record with which Claude itself notes a thread's new directory."""
    record = encode({"type": "relocated", "sessionId": thread, "relocatedCwd": directory}) + b"\n"
    with os.fdopen(os.open(path, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "wb") as file:
        size = os.fstat(file.fileno()).st_size
        torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + record if torn else record)
        file.flush()
        os.fsync(file.fileno())
