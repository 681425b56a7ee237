import os
import tempfile
import unittest
from unittest.mock import patch

from crash_driver import Failed
from crash_homes import THREAD, Home, carry, key
from mooring_helper.ops import threads, trash
from mooring_helper.plans import labels
from store_fixtures import uuid


class Growth(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.addCleanup(folder.cleanup)
        self.root = folder.name
        self.home = Home(f"{self.root}/a", f"{self.root}/a-state", "claude", with_thread=True)

    def count_looks(self, work):
        """How many files `work` stats, and how many names it lists."""
        stat, listdir, looks = os.stat, os.listdir, []

        def counted_stat(*args, **options):
            looks.append(1)
            return stat(*args, **options)

        def counted_listdir(folder):
            names = listdir(folder)
            looks.append(0 if str(folder).startswith("/proc") else len(names))
            return names

        with patch("os.stat", counted_stat), patch("os.listdir", counted_listdir):
            work()
        return sum(looks)

    def delete_and_restore(self):
        self.assertEqual(len(self.home.call(threads.find, storeKey=None)["matches"]), 1)
        self.home.call(trash.preview)
        entry = self.home.call(trash.delete, key=key())["id"]
        self.home.look()
        self.home.call(trash.restore, entry=entry)

    def assert_no_more_work(self, work, grow):
        work()
        before = self.count_looks(work)
        grow()
        # Processes come and go meanwhile, and each costs a look or two.
        self.assertLess(self.count_looks(work), before + 100)

    def add_freed_leases(self):
        for number in range(10, 2010):
            os.mknod(f"{self.home.state}/run/leases/{self.home.key}-{uuid(number)}")

    def test_freed_leases_add_no_work_to_a_delete_a_restore_or_a_listing(self):
        def work():
            self.delete_and_restore()
            self.home.call(threads.changes, cursor=None).sock.close()

        self.assert_no_more_work(work, self.add_freed_leases)

    def test_other_threads_add_no_work_to_a_delete_or_a_restore(self):
        def grow():
            for number in range(10, 2010):
                self.home.put(f"projects/-w-app/{uuid(number)}.jsonl", b"")

        self.assert_no_more_work(self.delete_and_restore, grow)

    def test_a_large_listing_shows_a_lease_that_only_its_file_tells_of(self):
        for number in range(10, 200):
            self.home.put(f"projects/-w-app/{uuid(number)}.jsonl", b"")
        os.makedirs(f"{self.home.state}/run/leases")
        with open(f"{self.home.state}/run/leases/{self.home.key}-{THREAD}", "w") as lease:
            lease.write("damaged")
        listing = self.home.call(threads.changes, cursor=None)
        listing.sock.close()
        self.assertEqual([(one["id"], one["state"]) for one in listing.reply["live"]], [(THREAD, "unknown")])

    def test_only_the_latest_moves_keep_a_receipt(self):
        destination = Home(f"{self.root}/b", f"{self.root}/b-state", "claude", with_thread=False)
        with patch.object(labels, "KEPT_RECEIPTS", 2):
            for _ in range(4):
                with self.assertRaisesRegex(Failed, "unusable size"):
                    carry(self.home, destination, key(), forge=lambda _, payload: payload[1:])
        self.assertEqual(len(os.listdir(f"{self.home.state}/moves")), 2)
