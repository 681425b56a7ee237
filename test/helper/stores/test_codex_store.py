from __future__ import annotations

import fcntl
import os
import sqlite3
from contextlib import closing
from unittest.mock import patch

from mooring_helper.base.documents import Json
from mooring_helper.base.errors import CannotTell, Refusal
from mooring_helper.stores.base import Parcel, Writer
from mooring_helper.stores.codex import locks
from mooring_helper.stores.transcript import Entry, Restart, Spend
from mooring_helper.system.linux.calls import open_inotify, watch_folder
from mooring_helper.system.processes import read_table
from store_fixtures import StoreCase, as_lines, event, header, said, uuid

ONE, TWO, THREE, FOUR = map(uuid, (1, 2, 3, 4))
NOW = "2999-01-01T00:00:00Z"


def prompt(text: str) -> Json:
    return event("user_message", message=text)


class CodexCase(StoreCase):
    harness = "codex"

    def add(self, name: str, *records: Json) -> str:
        return self.put(f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{name}.jsonl", as_lines(*records), "ab")

    def base(self, rollout: str) -> Json:
        path = next(one for one in self.store.footprint(ONE).paths if one.endswith(f"{rollout}.jsonl"))
        return {"history_base": {"thread_id": rollout, "end_byte_offset": os.path.getsize(path)}}


class Reading(CodexCase):
    def test_without_a_database_a_thread_is_listed_from_its_files(self) -> None:
        self.add(ONE, header(ONE, source="exec"), prompt("first"))
        self.add(TWO, header(TWO, session_id=ONE, parent_thread_id=ONE, source={"subagent": {}}))
        self.assertEqual((self.summary(ONE).title, self.summary(ONE).kind), ("first", "headless"))
        self.assertEqual(self.summary(TWO)[6:10], ("subagent", False, True, ONE))
        self.put("session_index.jsonl", as_lines({"id": ONE, "thread_name": "a"}, {"id": ONE, "thread_name": "b"}))
        self.assertEqual(self.summary(ONE).title, "b")

    def test_a_fork_of_a_rewound_thread_reads_each_base_up_to_its_offset_and_depends_on_all(self) -> None:
        self.add(ONE, header(ONE), prompt("kept"))
        self.add(f"{ONE}_{TWO}", header(ONE, **self.base(ONE)), prompt("redone"))
        self.add(THREE, header(THREE, **self.base(TWO)), prompt("forked"))
        self.add(FOUR, header(FOUR, history_base={"thread_id": THREE}))
        self.add(ONE, prompt("undone"))
        self.add(f"{ONE}_{TWO}", prompt("later"))
        self.assertEqual(said(self.read(THREE)), ["kept", "redone", "forked"])
        self.assertEqual(self.store.footprint(ONE).dependants, [THREE, FOUR])
        self.assertEqual(self.store.move_needs(THREE).borrowed, self.store.footprint(ONE).paths)

    def test_a_fork_whose_base_is_gone_says_so(self) -> None:
        self.add(TWO, header(TWO, history_base={"thread_id": ONE}))
        with self.assertRaisesRegex(Refusal, f"continues rollout {ONE}"):
            self.read(TWO)

    def test_an_older_version_s_rollback_drops_turns_and_its_repeated_total_counts_once(self) -> None:
        usage = {"total_tokens": 130, "input_tokens": 120, "cached_input_tokens": 20, "output_tokens": 10}
        total = event("token_count", info={"total_token_usage": usage, "last_token_usage": usage})
        self.add(ONE, header(ONE), prompt("kept"), total, prompt("undone"), total)
        first = self.read(ONE)
        self.add(ONE, event("thread_rolled_back", num_turns=1), prompt("redone"))
        second = self.read(ONE, first)
        self.assertIsInstance(second[0], Restart)
        self.assertEqual(said(second), ["kept", "redone"])
        self.assertEqual([item[3:7] for item in second if isinstance(item, Spend)], [(100, 10, 20, 0)])

    def test_a_patch_names_its_files_from_the_turn_s_directory(self) -> None:
        text = "*** Begin Patch\n*** Update File: src/a b.py\n@@\n*** Add File: /etc/c\n+x\n*** End Patch"
        self.add(ONE, header(ONE), {"type": "response_item", "payload": {"type": "custom_tool_call", "input": text}})
        files = [item.files for item in self.read(ONE) if isinstance(item, Entry)]
        self.assertEqual(files, [("/w/app/src/a b.py", "/etc/c")])


class Databases(CodexCase):
    def create(self, path: str, *statements: str) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with closing(sqlite3.connect(path)) as database:
            database.executescript(";".join(statements))

    def test_an_unknown_schema_is_named_in_a_warning_and_refuses_a_footprint(self) -> None:
        self.add(ONE, header(ONE), prompt("first"))
        for name in ("state_5.sqlite", "state_6.sqlite"):
            self.create(f"{self.store.path}/{name}", "CREATE TABLE threads (renamed)")
            warnings: list[str] = []
            self.assertEqual(list(self.store.scan(warnings)), [ONE])
            self.assertIn(name, warnings[0])
            with self.assertRaisesRegex(Refusal, name):
                self.store.footprint(ONE)

    def test_an_adapted_row_leads_to_the_new_store_and_a_base_is_kept_out_of_the_list(self) -> None:
        there = self.store_at(f"{self.home}/other")
        own, base = self.add(TWO, header(TWO)), self.add(ONE, header(ONE))
        parcel = Parcel(self.home, [own, base, "/etc/passwd"], ["/x/state_5.sqlite", "/x/logs_2.sqlite"], [1])
        table = "CREATE TABLE threads (id, rollout_path, cwd, name, project_id)"
        self.create(f"{self.home}/rows/0", table, f"INSERT INTO threads VALUES ('{TWO}', '{own}', '/w', 'n', 'p')")
        self.assertEqual(there.set_up_command(), ["codex", "app-server"])
        with self.assertRaisesRegex(Refusal, "no database"):
            there.adapt(parcel, TWO, "/srv", {})
        self.create(f"{there.path}/state_5.sqlite", table)
        placed = there.adapt(parcel, TWO, "/srv", {})
        moved = own.replace(self.store.path, there.path)
        self.assertEqual(placed.paths, [moved, f"{there.path}/archived_sessions/{os.path.basename(base)}", None])
        self.assertEqual(placed.databases, [f"{there.path}/state_5.sqlite", None])
        with closing(sqlite3.connect(f"{self.home}/rows/0")) as rows:
            self.assertEqual(rows.execute("SELECT * FROM threads").fetchall(), [(TWO, moved, "/srv", "n", None)])


class Locks(CodexCase):
    def lock(self, name: str) -> int:
        fd = os.open(self.put(f"thread-writer-locks/{name}.lock", b""), os.O_RDWR)
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(fd)
            raise
        return fd

    def run_codex(self, *args: str, rollouts: dict[str, str]) -> int:
        """A process that holds the locks of these threads, and has their rollouts open."""
        fds = [self.lock(thread) for thread in rollouts] + [os.open(path, os.O_RDONLY) for path in rollouts.values()]
        pid = self.start("codex", *args, fds=tuple(fds)).pid
        for fd in fds:
            os.close(fd)
        return pid

    def writers(self) -> dict[str, Writer]:
        return {writer.thread: writer for writer in self.store.evidence(read_table()).writers}

    def test_a_lock_file_that_is_not_held_is_no_writer_and_looking_creates_nothing(self) -> None:
        self.put(f"thread-writer-locks/{ONE}.lock", b"")
        self.assertEqual(self.writers(), {})
        self.assertEqual(os.listdir(locks.folder(self.store)), [f"{ONE}.lock"])

    def test_looking_does_not_wake_a_keeper_that_watches_the_locks(self) -> None:
        for name in (ONE, ".coordination"):
            self.put(f"thread-writer-locks/{name}.lock", b"")
        inotify = open_inotify()
        assert inotify is not None
        self.addCleanup(os.close, inotify)
        watch_folder(inotify, locks.folder(self.store))
        self.writers()
        self.assertRaises(BlockingIOError, os.read, inotify, 4096)
        self.put(f"thread-writer-locks/{TWO}.lock", b"")
        self.assertIn(TWO.encode(), os.read(inotify, 4096))

    def test_the_holder_is_found_and_only_its_top_level_thread_is_current(self) -> None:
        working = self.add(ONE, header(ONE), {**event("task_started"), "timestamp": NOW})
        abandoned = self.add(TWO, header(TWO, parent_thread_id=ONE), event("task_started"))
        pid = self.run_codex("resume", "--no-daemon", THREE, rollouts={ONE: working, TWO: abandoned})
        seen = {t: (w.process and w.process.pid, w.current, w.activity, w.shared) for t, w in self.writers().items()}
        self.assertEqual(seen, {ONE: (pid, True, "working", False), TWO: (pid, False, "idle", False)})

    def test_a_daemon_is_shared_and_is_stopped_by_its_own_command(self) -> None:
        self.run_codex("app-server", "--managed-daemon", rollouts={ONE: self.add(ONE, header(ONE))})
        writer = self.writers()[ONE]
        self.assertTrue(writer.shared)
        self.assertEqual(self.store.stop_command(writer), ["codex", "app-server", "daemon", "stop"])

    def test_a_resume_that_holds_no_lock_yet_counts_in_its_own_store_only(self) -> None:
        self.start("codex", "resume", "--no-daemon", ONE)
        self.start("codex", "resume", "--no-daemon", TWO, home="/elsewhere")
        self.assertEqual({thread: writer.evidence for thread, writer in self.writers().items()}, {ONE: "argv"})

    def test_no_lock_is_tested_while_a_writer_is_acquiring(self) -> None:
        self.put(f"thread-writer-locks/{ONE}.lock", b"")
        self.addCleanup(os.close, self.lock(".coordination"))
        with patch.object(locks, "COORDINATION_WAIT_S", 0.05), self.assertRaises(CannotTell):
            self.writers()

    def test_a_guard_keeps_writers_out_is_no_writer_itself_and_takes_all_locks_or_none(self) -> None:
        with self.store.guard([ONE]):
            self.assertEqual(self.writers(), {})
            self.assertRaises(BlockingIOError, self.lock, ONE)
        self.addCleanup(os.close, self.lock(TWO))
        with self.assertRaisesRegex(Refusal, TWO), self.store.guard([ONE, TWO]):
            self.fail("the guard was granted")
        self.assertEqual(sorted(os.listdir(locks.folder(self.store))), [".coordination.lock", f"{TWO}.lock"])
