"""All that belongs to a Qwen Code thread, and where it goes in another store."""

from __future__ import annotations

import json
import os
import re

from ...base.digests import sha256_hex
from .. import jsonl
from ..base import Footprint, Parcel
from ..parcels import destinations, misfit, own_name, part, rewrite
from ..values import UUID
from . import QwenStore

OF_THIS_MACHINE = (".runtime.json", ".worktree.json")  # They name a process and a checkout.
DIRECTORY = re.compile(rb'"cwd": ?"(?:[^"\\]|\\.)*"')


def footprint(store: QwenStore, thread: str) -> Footprint:
    if "." in thread:
        raise store.part_of_parent(thread)
    summary = store.summarise(thread, store.require(thread))
    path = store.only_copy(thread, store.copies(thread))
    if summary.damage:
        raise store.unknown_format(path)
    project = store.project_of(path)
    folders = [f"{project}/{each}" for each in ("chats", "chats/archive", "subagents")]
    folders += [f"{store.config}/file-history", f"{store.config}/plans", f"{store.path}/todos", f"{store.path}/debug"]
    named = [f"{each}/{entry}" for each in folders for entry in sorted(store.entries(each, [])) if entry[:36] == thread]
    kept = {
        f"{store.path}/tmp/{sha256_hex(os.fsencode(summary.directory or ''))}": "its prompts and long outputs",
        f"{project}/memory": "what Qwen Code chose to remember of it",
        f"{project}/extract-cursor.json": "its id",
        f"{store.config}/usage_record.jsonl": "its id and its token counts",
    }
    with store.tree.open(path) as file:
        if jsonl.mentions(file, b"/tmp/clipboard/"):
            kept[f"{store.path}/tmp/clipboard"] = "its pasted images"
    threads = [thread, *(child for child, _ in store.subagents(project, thread, []))]
    return Footprint(threads, list(dict.fromkeys([path, *named])), [], [], store.remains(kept))


def adapt(store: QwenStore, parcel: Parcel, thread: str, directory: str) -> Parcel:
    real = store.tree.real_path(directory)
    project = store.project_for(real)
    places = {
        "chats": f"{project}/chats",
        "archive": f"{project}/chats/archive",
        "subagents": f"{project}/subagents",
        "file-history": f"{store.config}/file-history",
        "plans": f"{store.config}/plans",
        "todos": f"{store.path}/todos",
    }
    for path in parcel.paths:
        if not UUID.fullmatch(thread) or not own_name(path).startswith(thread):
            raise misfit(path)
    paths = [None if str(path).endswith(OF_THIS_MACHINE) else path for path in destinations(parcel, places)]
    # It opens only a thread whose first record is of the current directory. That record can be too long to parse.
    moved = b'"cwd":' + json.dumps(real).encode()
    rewrite(part(parcel, 0), lambda start: DIRECTORY.sub(lambda _: moved, start, 1), line=0)
    return parcel._replace(paths=paths)
