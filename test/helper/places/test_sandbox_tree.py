import os
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
import threading
import unittest
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

from mooring_helper.base.tree import Tree
from mooring_helper.places.sandbox.folder import Folder
from mooring_helper.places.sandbox.tree import ConfinedTree

DATABASE = "/home/agent/store/state.db"


def make_database(path: Path, value: str, mode: str = "WAL") -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode={mode}; CREATE TABLE t (v); INSERT INTO t VALUES ('{value}')")


def values(db: sqlite3.Connection) -> list:
    return [value for (value,) in db.execute("SELECT v FROM t")]


class Confinement(unittest.TestCase):
    def setUp(self) -> None:
        folder = Folder(f"box{os.urandom(4).hex()}")
        folder.create()
        self.tree = ConfinedTree(folder)
        self.home = Path(folder.path("home"))
        self.store = self.home / "store"
        self.store.mkdir()
        self.outside = Path(tempfile.mkdtemp())
        (self.outside / "secret").write_text("secret")
        make_database(self.outside / "state.db", "outside")
        self.addCleanup(self.assert_untouched, self.snapshot())

    def snapshot(self) -> dict:
        return {path.name: path.read_bytes() for path in self.outside.iterdir()}

    def assert_untouched(self, before: dict) -> None:
        self.assertEqual(self.snapshot(), before)

    def test_files_are_reached_by_the_paths_that_the_container_sees(self) -> None:
        os.close(self.tree.open_fd("/home/agent/a/b/file", os.O_WRONLY | os.O_CREAT))
        self.assertTrue((self.home / "a/b/file").is_file())
        self.assertEqual(list(self.tree.scan("/home/agent/a/./b/")), ["file"])
        self.assertIsNotNone(self.tree.stat("/work"))

    def test_no_path_and_no_link_leads_out(self) -> None:
        (self.home / "folder").symlink_to(self.outside)
        (self.home / "file").symlink_to(self.outside / "secret")
        (self.home / "up").symlink_to("..")
        os.mkfifo(self.home / "pipe")
        inner = ("folder/secret", "folder/new", "file", "up/sandbox.json", "../sandbox.json", "pipe", "..", "a\0/b")
        for path in (*(f"/home/agent/{name}" for name in inner), str(self.outside / "secret"), "/workshop/a", "file"):
            for flags in (os.O_RDONLY, os.O_WRONLY | os.O_CREAT | os.O_TRUNC):
                with self.subTest(path=path, flags=flags), self.assertRaises(OSError):
                    self.tree.open_fd(path, flags)
        self.assertEqual(self.tree.scan("/home/agent/folder"), {})

    def test_a_folder_that_is_swapped_for_a_link_all_the_time_never_leads_out(self) -> None:
        (self.store / "secret").write_text("inside")
        make_database(self.store / "state.db", "inside")
        (self.home / "link").symlink_to(self.outside)
        done, seen = threading.Event(), set()

        def swap() -> None:
            while not done.is_set():
                for old, new in (("store", "aside"), ("link", "store"), ("store", "link"), ("aside", "store")):
                    os.rename(self.home / old, self.home / new)

        swapper = threading.Thread(target=swap)
        swapper.start()
        try:
            successes = 0
            while successes < 50:
                with suppress(OSError):
                    seen.add(self.tree.read("/home/agent/store/secret", 100).decode())
                with suppress(OSError), self.tree.database(DATABASE, write=True) as db:
                    db.execute("UPDATE t SET v = v")
                    seen.update(values(db))
                    successes += 1
        finally:
            done.set()
            swapper.join()
        self.assertEqual(seen, {"inside"})

    def test_a_swap_while_a_database_is_open_redirects_nothing(self) -> None:
        for mode in ("WAL", "DELETE"):
            make_database(self.store / "state.db", "inside", mode)
            with self.tree.database(DATABASE, write=True) as db:
                self.store.rename(self.home / mode)
                self.store.symlink_to(self.outside)
                db.execute("INSERT INTO t VALUES ('added')")
            with closing(sqlite3.connect(self.home / mode / "state.db")) as db:
                self.assertEqual(values(db), ["inside", "added"])
            self.store.unlink()
            self.store.mkdir()

    def test_a_link_in_place_of_a_database_or_of_its_log_is_refused(self) -> None:
        for name, target in (("state.db", "state.db"), ("state.db-wal", "secret"), ("state.db-shm", "secret")):
            shutil.rmtree(self.store)
            self.store.mkdir()
            if name != "state.db":
                make_database(self.store / "state.db", "inside")
            (self.store / name).symlink_to(self.outside / target)
            with self.subTest(name), self.assertRaises(OSError), self.tree.database(DATABASE, write=True):
                pass

    def test_a_journal_cannot_have_the_file_that_it_names_deleted(self) -> None:
        make_database(self.store / "state.db", "inside", "DELETE")
        magic, name = bytes.fromhex("d9d505f920a163d7"), os.fsencode(self.outside / "secret")
        header = (magic + struct.pack(">5I", 0, 0, 2, 512, 4096)).ljust(512, b"\0")
        trailer = struct.pack(">I", 262145) + name + struct.pack(">2I", len(name), sum(name)) + magic
        (self.store / "state.db-journal").write_bytes(header + trailer)
        with self.tree.database(DATABASE) as db:
            self.assertEqual(values(db), ["inside"])
        with self.assertRaisesRegex(Exception, "middle of a transaction"), self.tree.database(DATABASE, write=True):
            pass

    def test_reading_beside_an_empty_log_that_has_no_index_adds_no_file(self) -> None:
        make_database(self.store / "state.db", "inside")
        (self.store / "state.db-wal").touch()
        for tree, path in ((self.tree, DATABASE), (Tree(), str(self.store / "state.db"))):
            with self.subTest(path), tree.database(path) as db:
                self.assertEqual(values(db), ["inside"])
                self.assertEqual(sorted(os.listdir(self.store)), ["state.db", "state.db-wal"])

    def test_a_live_harness_and_the_helper_see_each_other_s_rows_and_locks(self) -> None:
        make_database(self.store / "state.db", "first")
        serve = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None)\n"
        serve += "for line in sys.stdin: print(db.execute(line).fetchall(), flush=True)"
        argv = [sys.executable, "-c", serve, str(self.store / "state.db")]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as harness:

            def run(sql: str) -> str:
                print(sql, file=harness.stdin)
                return harness.stdout.readline().strip()

            run("INSERT INTO t VALUES ('logged')")
            with self.tree.database(DATABASE) as db:
                self.assertEqual(values(db), ["first", "logged"])
            with self.tree.database(DATABASE, write=True) as db:
                db.execute("DELETE FROM t WHERE v = 'first'")
                run("BEGIN IMMEDIATE")
                db.execute("PRAGMA busy_timeout = 0")
                self.assertRaisesRegex(sqlite3.OperationalError, "locked", db.execute, "BEGIN IMMEDIATE")
            self.assertEqual(run("SELECT v FROM t"), "[('logged',)]")
        self.assertEqual(os.listdir(self.home.parent / "scratch"), [])

    def test_a_view_that_never_ends_is_cut_short(self) -> None:
        endless = "CREATE VIEW t AS WITH RECURSIVE n(v) AS (SELECT 1 UNION ALL SELECT v FROM n) SELECT max(v) v FROM n"
        with closing(sqlite3.connect(self.store / "state.db")) as db:
            db.execute(endless)
        with mock.patch("mooring_helper.places.sandbox.database.MAX_CHECKS", 10), self.tree.database(DATABASE) as db:
            self.assertRaisesRegex(sqlite3.OperationalError, "interrupted", values, db)
