import glob
import itertools
import os
import sqlite3
import threading
import unittest
from contextlib import closing, suppress

from crash_driver import Fault, Killed
from crash_homes import BYSTANDER, THREAD, Home, carry, key, scratch_folder, settle
from mooring_helper.base import ledger
from mooring_helper.base.errors import Refusal
from mooring_helper.ops import trash
from mooring_helper.trash.repair import check_ledger, find_strays, repair

EVENTS = 600


class Repair(unittest.TestCase):
    def setUp(self):
        self.root = scratch_folder(self)
        self.home = self.make("a", True)
        self.file = f"{self.home.state}/ledger.db"

    def make(self, name, with_thread):
        return Home(f"{self.root}/{name}", f"{self.root}/{name}-state", "claude", with_thread)

    def delete(self, thread=THREAD):
        return self.home.call(trash.delete, key=key(), id=thread)["id"]

    def sql(self, statement, home=None):
        """As an older release would run it, with no check of its own."""
        with closing(sqlite3.connect(f"{(home or self.home).state}/ledger.db", timeout=20)) as db, db:
            return db.execute(statement).fetchall()

    def read(self, path):
        with open(path, "rb") as file:
            return file.read()

    def fill_log(self):
        def work():
            with ledger.transaction() as db:
                for number in range(EVENTS):
                    ledger.add_event(db, "store", "thread", "attach", "test", f"MARK{number:04} {'x' * 100}")

        self.home.run(work)

    def zero_page_of_log(self):
        content = self.read(self.file)
        start = content.index(b"MARK0300") // 4096 * 4096
        self.home.damage_ledger(content[:start] + bytes(4096) + content[start + 4096 :])

    def test_each_kind_of_damage_is_named_and_mended(self):
        whole = self.home.snapshot()
        kinds = {
            "emptied or removed": [lambda: self.home.damage_ledger(b""), lambda: os.unlink(self.file)],
            "not a database": [lambda: self.home.damage_ledger(b"x" * 9000)],
            "malformed": [lambda: os.truncate(self.file, 5000)],
            "no such table": [lambda: self.sql("DROP TABLE trash")],
            "entry of the trash": [lambda: self.sql("UPDATE trash SET manifest = '{\"site\"' WHERE state = 'trashed'")],
        }
        for cause, damage in ((cause, damage) for cause, ways in kinds.items() for damage in ways):
            with self.subTest(cause):
                entry = self.delete()
                listed = self.home.look()
                damage()
                damaged = self.read(self.file) if os.path.exists(self.file) else b""
                for work in (self.home.look, lambda: self.home.run(check_ledger)):
                    with self.assertRaisesRegex(ledger.Damaged, cause):
                        work()
                repaired = self.home.run(repair)
                self.assertEqual(self.read(repaired.kept) if repaired.kept else b"", damaged)
                self.home.run(check_ledger)
                self.assertEqual(self.home.look(), listed)
                self.home.call(trash.restore, entry=entry)
                self.assertEqual(self.home.snapshot(), whole)

    def test_a_ledger_that_held_only_a_log_is_missed_too(self):
        self.home.run(check_ledger)
        self.fill_log()
        self.home.damage_ledger(b"")
        with self.assertRaises(ledger.Damaged):
            self.home.run(lambda: ledger.log_event("store", "thread", "stop", "test"))

    def test_a_sound_ledger_is_left_as_it_is(self):
        self.delete()
        before = self.read(self.file)
        self.assertEqual(self.home.run(repair), (False, None, [], {}))
        self.assertEqual(self.read(self.file), before)

    def test_the_rows_on_both_sides_of_a_bad_page_are_saved_with_a_newer_releases_table(self):
        self.fill_log()
        self.sql("CREATE TABLE future AS SELECT 'kept' AS word")
        self.zero_page_of_log()
        saved = self.home.run(repair).saved_rows["events"]
        self.assertTrue(EVENTS - 40 < saved < EVENTS, saved)
        self.assertEqual(self.sql("SELECT min(seq), max(seq) FROM events"), [(1, EVENTS)])
        self.assertEqual(self.sql("SELECT * FROM future"), [("kept",)])

    def test_a_repair_that_is_killed_at_any_step_leaves_no_half_ledger_and_can_be_repeated(self):
        entry = self.delete()
        self.fill_log()
        self.sql("DELETE FROM trash")
        self.zero_page_of_log()
        damaged, counts = self.read(self.file), set()
        for step in itertools.count(1):
            self.home.damage_ledger(damaged)
            for path in glob.glob(f"{self.file}.*"):
                os.unlink(path)
            fault = Fault(step, passed_over=("INSERT",))
            with suppress(Killed):
                self.home.run(repair, fault)
            with suppress(ledger.Damaged):
                self.home.run(check_ledger)
                self.assertEqual(self.sql("SELECT id FROM trash"), [(entry,)], step)
            self.home.run(repair)
            self.assertEqual([one["id"] for one in self.home.look()[1]], [entry])
            self.assertIn(damaged, map(self.read, glob.glob(f"{self.file}.damaged-*")))
            self.assertEqual(glob.glob(f"{self.file}.[dw][rh]*"), [])
            counts.add(self.sql("SELECT count(*) FROM events")[0][0])
            if not fault.struck:
                break
        self.assertGreater(step, 8)
        self.assertEqual(len(counts), 1)

    def test_a_repair_waits_for_a_writer_and_a_connection_from_before_it_goes_on_in_the_new_ledger(self):
        self.fill_log()
        self.zero_page_of_log()
        insert = "INSERT INTO events (ms, store, action) VALUES (1, 'store', ?)"
        with closing(sqlite3.connect(self.file, isolation_level=None, check_same_thread=False)) as older:
            older.execute("BEGIN IMMEDIATE")
            older.execute(insert, ["before"])
            committing = threading.Timer(0.2, older.execute, ["COMMIT"])
            committing.start()
            self.home.run(repair)
            committing.join()
            older.execute(insert, ["after"])
        self.home.run(check_ledger)
        self.assertEqual(self.sql("SELECT action FROM events WHERE ms = 1"), [("before",), ("after",)])

    def test_a_missing_row_frees_no_lease(self):
        destination, move = self.make("b", False), key()
        carry(self.home, destination, move)
        for home in (self.home, destination):
            self.sql("DELETE FROM trash", home)
            self.assertEqual([home.look()[0], home.look()[0]], ["moving", "moving"])
            self.assertFalse(home.run(repair).replaced)
        settle(self.home, destination, move)
        self.assertEqual([self.home.look()[0], destination.look()[0]], ["absent", "saved"])

    def test_a_move_whose_leases_an_older_release_has_freed_is_held_again(self):
        destination, move = self.make("b", False), key()
        carry(self.home, destination, move)
        for home in (self.home, destination):
            home.damage_ledger(b"")
            for lease in glob.glob(f"{home.state}/run/leases/*"):
                os.truncate(lease, 0)
            home.run(repair)
            self.assertEqual(home.look()[0], "moving")
        with self.assertRaisesRegex(Refusal, "not finished"):
            self.home.call(trash.restore, entry=move, copy=True)

    def test_an_entry_without_a_label_gains_one_when_it_is_listed_or_else_is_named_and_left_alone(self):
        listed = self.delete()
        os.unlink(f"{self.home.state}/trash/{listed}/entry.json")
        self.home.look()
        unlisted = self.delete(BYSTANDER)
        os.unlink(f"{self.home.state}/trash/{unlisted}/entry.json")
        self.home.damage_ledger(b"")
        self.assertEqual([entry.id for entry in self.home.run(repair).entries], [listed])
        self.assertEqual(self.home.run(find_strays).unlabelled, [unlisted])
        self.assertIn(b"hello", self.read(f"{self.home.state}/trash/{unlisted}/files/0"))
