"""A throwaway home, and small transcripts in the shapes that Claude Code and Codex write."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import unittest
from typing import Any

from mooring_helper.base.documents import Json
from mooring_helper.base.tree import Tree
from mooring_helper.stores import store_class
from mooring_helper.stores.base import Store, Summary
from mooring_helper.stores.transcript import Entry, Item

TIME = "2026-01-02T03:04:05.678Z"
TIME_MS = 1767323045678


def uuid(number: int) -> str:
    return f"{number:08x}-0000-4000-8000-{number:012x}"


def as_lines(*records: Json) -> bytes:
    return b"".join(json.dumps(record, separators=(",", ":")).encode() + b"\n" for record in records)


def said(items: list[Item]) -> list[str]:
    return [item.text for item in items if isinstance(item, Entry)]


def user(own: str, parent: str | None, content: object, **more: object) -> Json:
    record = {"parentUuid": parent, "type": "user", "message": {"role": "user", "content": content}}
    return {**record, "uuid": own, "timestamp": TIME, "cwd": "/w/app", "gitBranch": "main", **more}


def assistant(own: str, parent: str, part: str | Json, reply: str | None = None) -> Json:
    content = [{"type": "text", "text": part} if isinstance(part, str) else part]
    message = {"id": reply or f"msg-{own}", "model": "m", "content": content, "usage": {"input_tokens": 7}}
    return {**user(own, parent, ""), "type": "assistant", "message": message}


def event(kind: str, **payload: object) -> Json:
    return {"timestamp": TIME, "type": "event_msg", "payload": {"type": kind, **payload}}


def header(thread: str, **more: object) -> Json:
    payload = {"id": thread, "timestamp": TIME, "cwd": "/w/app", "source": "cli", **more}
    return {"timestamp": TIME, "type": "session_meta", "payload": payload}


class StoreCase(unittest.TestCase):
    harness: str

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = folder.name
        self.store = self.store_at(self.home)

    def store_at(self, home: str) -> Store:
        return store_class(self.harness)(Tree(), home, {})

    def put(self, path: str, content: bytes, mode: str = "wb") -> str:
        path = os.path.join(self.store.path, path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, mode) as file:
            file.write(content)
        return path

    def summary(self, thread: str, store: Store | None = None) -> Summary:
        store = store or self.store
        return store.summarise(thread, store.scan([])[thread])

    def read(self, thread: str, after: Any = None) -> list[Item]:
        """`after` is an earlier reading, whose cursor has been through JSON as it would on the link."""
        cursor = json.loads(json.dumps(after[-1].value)) if after else None
        return list(self.store.read(thread, self.store.scan([])[thread], cursor))

    def start(self, *argv: str, home: str | None = None, fds: tuple[int, ...] = ()) -> subprocess.Popen[bytes]:
        """A process that looks like a harness run by Node, and only waits."""
        with open(os.path.join(self.home, argv[0]), "w") as script:
            script.write("import sys\nprint(flush=True)\nsys.stdin.read()\n")
        process = subprocess.Popen(
            ["node", *argv],
            executable=sys.executable,
            cwd=self.home,
            env={"HOME": home or self.home, "PYTHONHOME": sys.prefix},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=fds,
        )
        self.addCleanup(process.__exit__, None, None, None)
        assert process.stdout and process.stdout.readline()
        return process
