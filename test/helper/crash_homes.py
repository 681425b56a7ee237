"""Two homes with stores, and the requests that a client would make of their helpers."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
import threading
import unittest
from contextlib import closing, suppress
from typing import Any, Callable

from crash_driver import Fault, in_helper
from mooring_helper.base.documents import Json, encode, parse_object
from mooring_helper.base.tree import Tree
from mooring_helper.ops import move, trash
from mooring_helper.places.place import Place
from mooring_helper.places.sites import make_site, remember
from mooring_helper.stores import store_class
from mooring_helper.threads.occupancy import Occupancy
from mooring_helper.wire.streams import Stream
from store_fixtures import as_lines, assistant, event, header, user, uuid

THREAD, CHILD, BYSTANDER = map(uuid, (1, 2, 3))
STATE_SCHEMA = """
    CREATE TABLE threads (
        id TEXT PRIMARY KEY, rollout_path, name, preview, cwd, git_branch, source, created_at_ms, updated_at_ms
    );
    CREATE TABLE thread_spawn_edges (parent_thread_id, child_thread_id TEXT PRIMARY KEY)"""
GOALS_SCHEMA = "CREATE TABLE goals (id INTEGER PRIMARY KEY, thread_id, body)"


def key() -> str:
    return f"t{os.urandom(8).hex()}"


class Home:
    """`state` is a folder on the filesystem that Mooring's state is to be on."""

    def __init__(self, path: str, state: str, harness: str, with_thread: bool) -> None:
        self.path, self.state, self.harness = path, state, harness
        for folder in (path, state):
            shutil.rmtree(folder, ignore_errors=True)
        os.makedirs(f"{path}/.local/state")
        os.makedirs(state)
        os.symlink(state, f"{path}/.local/state/mooring")
        self.store = store_class(harness)(Tree(), path, {})
        (self._write_claude if harness == "claude" else self._write_codex)(with_thread)
        self.key = self.run(self._remember)

    def run(self, work: Callable[[], Any], fault: Fault | None = None) -> Any:
        return in_helper(self.path, work, fault)

    def call(self, method: Callable[[Json], Any], fault: Fault | None = None, **params: object) -> Any:
        client = {"id": "test", "name": "test"}
        unset = {"assumeStopped": False, "copy": False, "sandbox": None, "run": None, "work": None}
        common = {"storeKey": self.key, "id": THREAD, "client": client, **unset}
        return self.run(lambda: method({**common, **params}), fault)

    def look(self, fault: Fault | None = None) -> tuple[str, list[Json]]:
        """The thread's state, or "absent", and the trash. Like any call, it first settles what was interrupted."""

        found: tuple[str, list[Json]] = self.run(lambda: (self._state(), trash.entries({})["entries"]), fault)
        return found

    def state_of_thread(self, thread: str = THREAD) -> str:
        return str(self.run(lambda: self._state(thread)))

    def damage_ledger(self, content: bytes) -> None:
        with open(f"{self.state}/ledger.db", "wb") as file:
            file.write(content)

    def snapshot(self) -> dict[str, object]:
        """The bytes of every file in the store, and every row of its databases."""
        found: dict[str, object] = {}
        for folder, _, names in os.walk(self.store.path):
            for path in (
                f"{folder}/{name}" for name in names if not name.endswith((".lock", "-wal", "-shm", "-journal"))
            ):
                if path.endswith(".sqlite"):
                    with closing(sqlite3.connect(path)) as db:
                        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                        found[path] = {name: set(db.execute(f"SELECT * FROM {name}")) for (name,) in tables}
                else:
                    with open(path, "rb") as file:
                        found[path] = file.read()
        return found

    def parcels(self) -> list[str]:
        return os.listdir(f"{self.state}/trash") if os.path.isdir(f"{self.state}/trash") else []

    def put(self, path: str, content: bytes) -> str:
        path = f"{self.store.path}/{path}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "ab") as file:
            file.write(content)
        return path

    def sql(self, database: str, statement: str, *values: object) -> None:
        with closing(sqlite3.connect(f"{self.store.path}/{database}")) as db, db:
            db.execute(statement, values) if values else db.executescript(statement)

    def _state(self, thread: str = THREAD) -> str:
        site = make_site(Place(), self.harness, {})
        state = Occupancy(site.place).status(site, thread).state
        return "absent" if state == "saved" and not site.store.sight(thread) else state

    def _remember(self) -> str:
        site = make_site(Place(), self.harness, {})
        remember(site)
        return site.key

    def _write_claude(self, with_thread: bool) -> None:
        conversation = as_lines(user("a", None, "hello"), assistant("b", "a", "hi"))
        self.put(f"projects/-w-app/{BYSTANDER}.jsonl", conversation)
        if with_thread:
            self.put(f"projects/-w-app/{THREAD}.jsonl", conversation)
            self.put(f"projects/-w-app/{THREAD}/tool-results/one.txt", bytes(range(256)))
            self.put(f"file-history/{THREAD}/empty@v1", b"")

    def _write_codex(self, with_thread: bool) -> None:
        os.makedirs(self.store.path)
        self.sql("state_5.sqlite", f"PRAGMA journal_mode = WAL; {STATE_SCHEMA}")
        self.sql("goals_1.sqlite", GOALS_SCHEMA)
        for thread in (BYSTANDER, THREAD, CHILD) if with_thread else (BYSTANDER,):
            parent = {"parent_thread_id": THREAD, "source": {"subagent": {}}} if thread == CHILD else {}
            lines = as_lines(header(thread, **parent), event("user_message", message="hello"))
            path = self.put(f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{thread}.jsonl", lines)
            self.sql(
                "state_5.sqlite", "INSERT INTO threads VALUES (?, ?, 'né', '', '/w', '', 'cli', 1, 2)", thread, path
            )
        if with_thread:
            self.sql("state_5.sqlite", "INSERT INTO thread_spawn_edges VALUES (?, ?)", THREAD, CHILD)
            self.sql("goals_1.sqlite", "INSERT INTO goals VALUES (1, ?, ?)", THREAD, b"\0\xff")


def carry(
    source: Home,
    destination: Home,
    move_id: str,
    fault: Fault | None = None,
    forge: Callable[[Json, bytes], bytes] = lambda _, payload: payload,
    once_staged: Callable[[], object] = lambda: None,
) -> None:
    """The first half of a move, up to the source's commit. `forge` may edit the manifest and the bytes on their way."""

    fault = fault or Fault()

    def leave(params: Json) -> None:
        stream = move.leave(params)

        def relay() -> None:
            reply = parse_object(encode(stream.reply)) or {}
            with stream.sock.makefile("rb") as reader:
                payload = forge(reply["manifest"], reader.read(reply["bytes"]))
            staging = {"manifest": reply["manifest"], "bytes": len(payload), "summary": {}, "directory": "/w/new"}
            destination.call(lambda params: arrive(params, payload), fault, **common, **staging)
            once_staged()
            stream.sock.sendall(b"c")

        _serve(stream, relay)

    def arrive(params: Json, payload: bytes) -> None:
        stream = move.arrive(params)

        def send() -> None:
            with suppress(BrokenPipeError):
                stream.sock.sendall(payload)

        _serve(stream, send)

    common = {"move": move_id, "peer": {"host": "other", "sandbox": None}}
    source.call(leave, fault, **common)


def settle(source: Home, destination: Home, move_id: str, fault: Fault | None = None) -> None:
    """The second half, which is also what repeating a move begins with."""
    entry = source.call(move.decide, fault, move=move_id)
    if entry:
        committed = entry["move"]["committed"] and not entry["move"].get("abandoned")
        destination.call(move.conclude, fault, move=move_id, committed=committed)
        source.call(move.confirm, fault, move=move_id)


def _serve(stream: Stream, client: Callable[[], None]) -> None:
    failures: list[Exception] = []

    def act() -> None:
        try:
            client()
        except Exception as error:
            failures.append(error)
            stream.sock.close()

    acting = threading.Thread(target=act)
    acting.start()
    try:
        assert stream.work
        stream.work()
    except Exception as error:
        failures.append(error)
    acting.join()
    if failures:
        raise failures[0]


def scratch_folder(case: unittest.TestCase) -> str:
    """A folder in memory, where syncs cost nothing. It goes with the test."""
    folder = tempfile.TemporaryDirectory(dir="/dev/shm")
    case.addCleanup(folder.cleanup)
    return folder.name
