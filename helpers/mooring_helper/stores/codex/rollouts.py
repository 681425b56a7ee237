"""Codex's transcript files. A rewind or a fork starts a new one that continues from an offset in an older one."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager, suppress
from stat import S_ISDIR, S_ISREG
from typing import BinaryIO, Iterator, Mapping, NamedTuple, cast

from ...base.documents import Json, parse_object
from ...base.errors import Refusal
from ...base.tree import Tree
from .. import folders, jsonl
from ..base import Store
from ..values import UUID, count, dig, name

NAME = re.compile(
    rf"rollout-(?P<day>[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})T[0-9-]{{8}}-(?P<thread>{UUID.pattern})"
    rf"(?:_(?P<rewind>{UUID.pattern}))?\.jsonl(?:\.zst)?"
)
ARCHIVE = "archived_sessions"
DAY_FOLDER_DEPTH = 3


class Rollout(NamedTuple):
    id: str  # That of its thread, unless a rewind began it.
    thread: str
    path: str
    status: os.stat_result

    @property
    def compressed(self) -> bool:
        return self.path.endswith(".zst")

    @property
    def plain_path(self) -> str:
        """How Codex's database spells it, compressed or not."""
        return self.path[:-4] if self.compressed else self.path


def find_all(store: Store, warnings: list[str]) -> list[Rollout]:
    """Every rollout file, oldest first. Of two with one id, the one that Codex would read comes last."""
    found = [
        *_walk(store.tree, f"{store.path}/{ARCHIVE}", 0, warnings),
        *_walk(store.tree, f"{store.path}/sessions", DAY_FOLDER_DEPTH, warnings),
    ]
    return sorted(found, key=lambda rollout: (rollout.id != rollout.thread, rollout.id, not rollout.compressed))


def _walk(tree: Tree, folder: str, depth: int, warnings: list[str]) -> Iterator[Rollout]:
    for entry, status in folders.entries(tree, folder, warnings).items():
        match = NAME.fullmatch(entry)
        if match and S_ISREG(status.st_mode):
            yield Rollout(match["rewind"] or match["thread"], match["thread"], f"{folder}/{entry}", status)
        elif match:
            warnings.append(f"{folder}/{entry} is not a regular file")
        elif depth and S_ISDIR(status.st_mode):
            yield from _walk(tree, f"{folder}/{entry}", depth - 1, warnings)
        elif entry.endswith((".json", ".jsonl", ".jsonl.zst")):
            warnings.append(f"{folder}/{entry} is left out, since it is not a rollout that Codex can resume")


@contextmanager
def opened(tree: Tree, rollout: Rollout) -> Iterator[BinaryIO]:
    """A rollout's text. That of a compressed one comes through a pipe."""
    with tree.open(rollout.path) as file:
        if not rollout.compressed:
            yield file
            return
        import subprocess

        try:
            zstd = subprocess.Popen(["zstd", "-dcq"], stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        except OSError as error:
            message = f"{rollout.path} is compressed, and this host has no `zstd` to read it with."
            raise Refusal("store_unreadable", message, {"kind": "install", "program": "zstd"}) from error
        with zstd:  # Closing the pipe ends a zstd that was not read to its end.
            yield cast(BinaryIO, zstd.stdout)
        if zstd.returncode == 1:
            raise Refusal("store_unreadable", f"{rollout.path} is damaged, and cannot be decompressed.")


def header(tree: Tree, rollout: Rollout) -> Json:
    with opened(tree, rollout) as file:
        return parse_header(next(jsonl.lines(file, 0, jsonl.MAX_HEAD_LINE), (b"", 0))[0])


def parse_header(line: bytes) -> Json:
    """What the first line says about the thread; nothing if it is damaged."""
    return header_in(parse_object(line) or {})


def header_in(record: Json) -> Json:
    # An early rollout has a bare header, and then bare items with no times, model or counts.
    if "type" not in record and "id" in record and "timestamp" in record:
        return record
    payload = dig(record, "payload")
    return payload if isinstance(payload, dict) and dig(record, "type") == "session_meta" else {}


def first_source(tree: Tree, rollout: Rollout, by_id: Mapping[str, Rollout]) -> str:
    """The thread from which this one descends by forks and subagents, as far back as the store can tell."""
    line = [rollout.thread]
    with suppress(OSError, Refusal):
        while line[-1] in by_id:
            found = header(tree, by_id[line[-1]])
            source = name(found.get("forked_from_id")) or parent_of(found)
            if not source or source in line:
                break
            line.append(source)
    return line[-1]


def parent_of(header: Json) -> str | None:
    """The thread that started a subagent."""
    return name(header.get("parent_thread_id") or dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))


def base_of(header: Json) -> tuple[str, int] | None:
    """The rollout that this one continues, and the offset at which it leaves it."""
    base = name(dig(header, "history_base", "thread_id"))
    return (base, count(dig(header, "history_base", "end_byte_offset"))) if base else None


def ancestry(tree: Tree, rollout: Rollout, by_id: Mapping[str, Rollout]) -> list[tuple[Rollout, int]]:
    """The rollouts that come before this one, oldest first, each with the number of its bytes that count."""
    chain: dict[str, tuple[Rollout, int]] = {}
    base = base_of(header(tree, rollout))
    while base and base[0] != rollout.id and base[0] not in chain:
        if base[0] not in by_id:
            message = f"Thread {rollout.thread} continues rollout {base[0]}, which is not in the store."
            raise Refusal("store_unreadable", message, {"kind": "restore_origin"})
        chain[base[0]] = (by_id[base[0]], base[1])
        base = base_of(header(tree, by_id[base[0]]))
    return list(chain.values())[::-1]
