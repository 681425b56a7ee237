"""Reading conversations."""

from __future__ import annotations

import select
import socket
from typing import TYPE_CHECKING, Iterator

from ..base.documents import Json, encode
from ..base.errors import Refusal
from ..places.sites import find_site
from ..stores.base import Sighting, Store
from ..threads.reading import changes as changed
from ..threads.reading import digest as digests
from ..threads.reading.entries import describe, follow
from ..wire.streams import Stream, json_lines, serve

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["changes", "digest", "entries"]

FOLLOW_PAUSE_S = 0.3


def digest(params: protocol.TranscriptDigest) -> protocol.TranscriptDigestReply:
    store, thread = find_site(params["storeKey"]).store, params["id"]
    found = digests.digest(store, thread, params["last"])
    subagents = digests.subagents(store, thread) if params["subagents"] else []
    return {
        "model": found.model,
        "files": found.files,
        "forkedFrom": found.forked_from,
        "length": found.entries,
        "last": [describe(entry) for entry in found.last],
        "subagents": subagents,
    }


def entries(params: protocol.TranscriptEntries) -> Stream[protocol.TranscriptEntriesReply]:
    """One entry a line, from the `skip`th on. With `follow` it goes on until the client closes the stream."""
    store = find_site(params["storeKey"]).store

    def send(sock: socket.socket) -> None:
        def go_on() -> bool:
            return bool(params["follow"]) and not select.select([sock], [], [], FOLLOW_PAUSE_S)[0]

        skip = params["skip"]
        for line in follow(store, params["id"], go_on):
            skip = min(skip, line.get("kept", skip))
            if line.get("index", skip) >= skip:
                sock.sendall(encode(line) + b"\n")

    return serve({}, send)


def changes(params: protocol.TranscriptChanges) -> Stream[protocol.TranscriptChangesReply]:
    """For each `[store, id, cursor]` in turn, batches that carry its number `n`. The last has `cursor` or `error`."""
    return json_lines({}, _changes(params["threads"], params["text"]))


def _changes(wanted: list[tuple[str, str, Json | None]], with_text: bool) -> Iterator[Json]:
    scans: dict[str, tuple[Store, dict[str, Sighting]]] = {}
    for number, (key, thread, cursor) in enumerate(wanted):
        try:
            if key not in scans:
                store = find_site(key).store
                scans[key] = store, store.scan([])
            store, sightings = scans[key]
            if thread not in sightings:
                raise Refusal("not_found", "It is no longer in its store.")
            for batch in changed.changes(store, thread, sightings[thread], cursor, with_text):
                yield {"n": number, **batch}
        except Exception as error:  # One thread that cannot be read must not keep the others out of the index.
            yield {"n": number, "error": str(error)[:1000] or type(error).__name__}
