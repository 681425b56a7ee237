from __future__ import annotations

import hashlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from typing import Any, Callable
from unittest.mock import patch

from crash_driver import Failed, Fault, Killed
from crash_homes import CHILD, THREAD, Home, carry, key, settle
from mooring_helper.base.documents import Json
from mooring_helper.base.errors import Refusal
from mooring_helper.ops import move, trash
from mooring_helper.plans import parcels
from store_fixtures import as_lines, header, uuid


class MoveCase(unittest.TestCase):
    harness: str

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = folder.name
        self.source = Home(f"{self.root}/a", f"{self.root}/a-state", self.harness, with_thread=True)
        self.destination = Home(f"{self.root}/b", f"{self.root}/b-state", self.harness, with_thread=False)

    def move(self, **meddling: Any) -> None:
        move_id = key()
        try:
            carry(self.source, self.destination, move_id, **meddling)
        finally:
            settle(self.source, self.destination, move_id)

    def assert_refused(self, why: str, **meddling: Any) -> None:
        before = self.destination.snapshot()
        with self.assertRaisesRegex(Failed, why):
            self.move(**meddling)
        self.assertEqual((self.source.look(), self.source.parcels()), (("saved", []), []))
        self.assertEqual((self.destination.snapshot(), self.destination.parcels()), (before, []))


class Files(MoveCase):
    harness = "claude"

    def test_a_file_that_changes_after_it_was_copied_stops_the_commit_and_keeps_the_change(self) -> None:
        path = f"{self.source.store.path}/projects/-w-app/{THREAD}/tool-results/one.txt"

        def scribble() -> None:
            before = os.stat(path)
            with open(path, "r+b") as file:
                file.write(b"new")
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

        self.assert_refused("changed", once_staged=scribble)
        self.assertEqual(self.source.snapshot()[path], b"new" + bytes(range(3, 256)))

    def test_a_file_that_appears_after_the_copy_stops_the_commit(self) -> None:
        for path in (f"tasks/{THREAD}/1.json", f"file-history/{THREAD}/late@v1"):
            self.assert_refused("changed", once_staged=lambda path=path: self.source.put(path, b"{}"))

    def test_a_harness_that_opens_the_thread_just_before_it_leaves_the_store_gets_it_back(self) -> None:
        take_out, whole = parcels.take_out, self.source.snapshot()

        def open_first(*args: Any) -> None:
            home = {"CLAUDE_CONFIG_DIR": self.source.store.path, "HOME": self.source.path}
            argv = ["claude", "-c", "echo open; read -r _", "--resume", THREAD]
            self.opened = subprocess.Popen(
                argv, executable="sh", env=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            self.opened.stdout.readline()
            take_out(*args)

        for leave in (lambda: self.source.call(trash.delete, key=key()), self.move):
            with patch.object(parcels, "take_out", open_first), self.assertRaisesRegex(
                (Failed, Refusal), "has it open"
            ):
                leave()
            self.assertEqual((self.source.snapshot(), self.source.parcels()), (whole, []))
            self.opened.communicate()

    def test_bytes_that_are_damaged_on_the_way_are_not_staged(self) -> None:
        self.assert_refused("changed", forge=lambda _, payload: b"!" + payload[1:])

    def test_a_link_inside_stays_behind_and_a_transcript_that_is_a_link_is_refused(self) -> None:
        transcript = f"{self.source.store.path}/projects/-w-app/{THREAD}.jsonl"
        os.rename(transcript, f"{self.root}/elsewhere")
        os.symlink(f"{self.root}/elsewhere", transcript)
        self.assert_refused("is a link")
        os.rename(f"{self.root}/elsewhere", transcript)
        os.symlink(self.root, f"{transcript[:-6]}/link")
        self.move()
        self.assertEqual(os.listdir(f"{self.destination.store.path}/projects/-w-new/{THREAD}"), ["tool-results"])

    def test_a_forged_list_writes_nothing(self) -> None:
        empty = hashlib.sha256().hexdigest()

        def adding(*piece: object) -> Callable[[Json], object]:
            return lambda manifest: manifest["pieces"].append(list(piece))

        names = (
            "files/1/../../../../out",
            f"{self.root}/out",
            "files/1/..",
            "files/0/under-a-file",
            "files/0",
            "files/9",
        )
        forgeries = [adding(name, 0, empty, False, 0) for name in names]
        forgeries += [adding("files/1/x", size, empty, False, 0) for size in (-1, 1 << 60, "0")]
        forgeries += [lambda m: m["threads"].append("../x"), lambda m: m.update(paths=[1]), lambda m: m.update(v=2)]
        for forgery in forgeries:
            self.assert_refused("unusable", forge=lambda manifest, payload, edit=forgery: (edit(manifest), payload)[1])
        self.assertEqual(sorted(os.listdir(self.root)), ["a", "a-state", "b", "b-state"])

    def test_a_different_file_at_the_destination_is_met_before_the_commit(self) -> None:
        self.destination.put(f"file-history/{THREAD}/empty@v1", b"theirs")
        self.assert_refused("exists and differs")

    def test_an_interrupted_delete_whose_lease_was_erased_is_still_undone(self) -> None:
        whole = self.source.snapshot()
        step = 0
        while self.source.snapshot() == whole:
            step += 1
            self.source.look()
            with self.assertRaises(Killed):
                self.source.call(trash.delete, Fault(step), key=key())
        shutil.rmtree(f"{self.source.state}/run/leases")
        self.assertEqual((self.source.look()[1], self.source.snapshot()), ([], whole))

    def test_scripts_that_claude_would_run_stay_behind(self) -> None:
        self.source.put(f"session-env/{THREAD}/hook-0.sh", b"exit")
        self.move()
        self.assertEqual(sorted(os.listdir(self.destination.store.path)), ["file-history", "projects"])

    def test_a_staged_copy_that_was_assumed_lost_is_dropped_when_it_turns_up(self) -> None:
        move_id, before = key(), self.destination.snapshot()
        carry(self.source, self.destination, move_id)
        self.source.call(trash.restore, entry=move_id, copy=True, assumeLost=True)
        settle(self.source, self.destination, move_id)
        self.assertEqual((self.source.look()[0], self.destination.look()[0]), ("saved", "absent"))
        self.assertEqual(self.destination.snapshot(), before)

    def test_a_move_ends_although_both_of_its_stores_are_gone(self) -> None:
        move_id = key()
        carry(self.source, self.destination, move_id)
        for home in (self.source, self.destination):
            with open(f"{home.state}/stores/{home.key}.json", "w") as file:
                file.write('{"harness": "claude", "sandbox": "removed", "env": {}}')
        settle(self.source, self.destination, move_id)
        self.assertEqual([home.call(move.pending) for home in (self.source, self.destination)], [[], []])
        self.assertEqual((self.source.parcels(), self.destination.parcels()), ([move_id], []))

    def test_a_staged_copy_is_kept_until_the_store_lists_the_thread(self) -> None:
        move_id = key()
        carry(self.source, self.destination, move_id)
        with patch.object(type(self.destination.store), "sight", return_value=None):
            self.assertRaisesRegex(Refusal, "did not list", settle, self.source, self.destination, move_id)
        self.assertEqual((self.source.look()[0], len(self.destination.parcels())), ("moving", 1))
        settle(self.source, self.destination, move_id)
        self.assertEqual((self.source.look()[0], self.destination.look()[0]), ("absent", "saved"))

    def test_purge_removes_folders_of_any_depth(self) -> None:
        entry = self.source.call(trash.delete, key=key())["id"]
        fd = os.open(f"{self.source.state}/trash/{entry}", os.O_RDONLY)
        for _ in range(1500):
            os.mkdir("d", dir_fd=fd)
            fd, above = os.open("d", os.O_RDONLY, dir_fd=fd), fd
            os.close(above)
        os.close(fd)
        self.source.call(trash.purge, entry=entry)
        self.assertEqual(self.source.parcels(), [])


class Rows(MoveCase):
    harness = "codex"

    def test_a_row_that_changes_after_it_was_copied_stops_the_commit(self) -> None:
        self.assert_refused(
            "changed", once_staged=lambda: self.source.sql("goals_1.sqlite", "UPDATE goals SET body = 1")
        )
        self.assertEqual(
            self.source.snapshot()[f"{self.source.store.path}/goals_1.sqlite"], {"goals": {(1, THREAD, 1)}}
        )

    def test_a_fork_made_after_the_copy_stops_the_commit(self) -> None:
        fork = as_lines(header(uuid(9), history_base={"thread_id": THREAD}))
        path = f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{uuid(9)}.jsonl"
        self.assert_refused("no longer resume", once_staged=lambda: self.source.put(path, fork))

    def test_only_the_columns_that_both_sides_have_are_inserted_and_a_taken_number_is_replaced(self) -> None:
        self.source.sql("goals_1.sqlite", "ALTER TABLE goals ADD newer DEFAULT 'theirs'")
        self.destination.sql(
            "goals_1.sqlite", "ALTER TABLE goals ADD older DEFAULT 7; INSERT INTO goals (id) VALUES (1)"
        )
        self.move()
        goals = self.destination.snapshot()[f"{self.destination.store.path}/goals_1.sqlite"]
        self.assertEqual(goals, {"goals": {(1, None, None, 7), (2, THREAD, b"\0\xff", 7)}})

    def test_rows_that_the_destination_cannot_take_are_met_before_the_commit(self) -> None:
        self.destination.sql("goals_1.sqlite", "DROP TABLE goals")
        self.assert_refused("no table goals")
        self.destination.sql("goals_1.sqlite", "CREATE TABLE goals (thread_id, needed NOT NULL)")
        self.assert_refused("does not take these rows")
        self.destination.sql("state_5.sqlite", "INSERT INTO thread_spawn_edges VALUES ('other', ?)", CHILD)
        self.assert_refused("different row")

    def test_an_archive_with_a_trigger_is_refused(self) -> None:
        def forge(manifest: Json, payload: bytes) -> bytes:
            last = manifest["pieces"][-1]
            with closing(sqlite3.connect(f"{self.root}/forged")) as db:
                db.executescript(
                    'CREATE TABLE "goals" ("id"); CREATE TRIGGER t AFTER UPDATE ON goals BEGIN SELECT 1; END'
                )
            with open(f"{self.root}/forged", "rb") as file:
                forged = file.read()
            kept, last[1], last[2] = payload[: -last[1]], len(forged), hashlib.sha256(forged).hexdigest()
            return kept + forged

        self.assert_refused("unusable database", forge=forge)
