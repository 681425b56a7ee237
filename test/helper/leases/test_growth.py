import os
import shutil
import unittest
from unittest.mock import patch

from crash_driver import Failed
from crash_homes import THREAD, Home, carry, key, scratch_folder
from mooring_helper.leases.prompts import PromptQueue
from mooring_helper.ops import threads, trash
from mooring_helper.places import sites
from mooring_helper.places.place import Place
from mooring_helper.plans import labels
from mooring_helper.runs import parking
from store_fixtures import uuid


class Growth(unittest.TestCase):
    def setUp(self):
        self.root = scratch_folder(self)
        self.home = Home(f"{self.root}/a", f"{self.root}/a-state", "claude", with_thread=True)

    def count_looks(self, work, with_names):
        """How many files `work` stats, and perhaps how many names it lists."""
        stat, listdir, looks = os.stat, os.listdir, []

        def counted_stat(*args, **options):
            looks.append(1)
            return stat(*args, **options)

        def counted_listdir(folder):
            names = listdir(folder)
            looks.append(len(names) if with_names and not str(folder).startswith("/proc") else 0)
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

    def assert_no_more_work(self, work, grow, with_names=True):
        work()
        before = self.count_looks(work, with_names)
        grow()
        # Processes come and go meanwhile, and each costs a look or two.
        self.assertLess(self.count_looks(work, with_names), before + 100)

    def add_freed_leases(self):
        for number in range(10, 2010):
            os.mknod(f"{self.home.state}/run/leases/{self.home.key}-{uuid(number)}")

    def test_freed_leases_add_no_work_to_a_delete_a_restore_or_a_listing(self):
        def work():
            self.delete_and_restore()
            self.home.call(threads.changes, cursor=None).sock.close()

        self.assert_no_more_work(work, self.add_freed_leases)

    def test_other_threads_are_not_looked_at_by_a_delete_or_a_restore(self):
        def grow():
            for number in range(10, 2010):
                self.home.put(f"projects/-w-app/{uuid(number)}.jsonl", b"")

        # The names in the thread's project are listed, since its subagents may lie beside it.
        self.assert_no_more_work(self.delete_and_restore, grow, with_names=False)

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

    def test_failed_prompts_are_bounded_and_outlast_those_that_went_well(self):
        states = [
            "parked",
            "failed",
            "doubt",
            "sending",
            "sent",
            "failed",
            "doubt",
            "done",
            "done",
            "cancelled",
            "done",
        ]

        def work():
            queue = PromptQueue(Place(), self.home.key, THREAD)
            for number, state in enumerate([*states, "parked"]):
                queue.advance(parking.park(queue, f"p{number}", {"text": state}), state)
            return [prompt.id for prompt in queue.all()], len(os.listdir(queue.folder))

        with patch.object(parking, "KEPT_FINISHED", 2):
            self.assertEqual(self.home.run(work), (["p0", "p5", "p6", "p9", "p10", "p11"], 12))

    def test_a_full_trash_adds_no_look_at_its_entries_to_finding_one(self):
        entry = self.home.call(trash.delete, key=key())["id"]

        def work():
            for name in (entry, THREAD, THREAD[:8], THREAD[-8:]):
                self.assertEqual([one["id"] for one in self.home.call(trash.entries, named=name)["entries"]], [entry])

        def grow():
            for number in range(10, 60):
                other = f"f{number}00000-0000-4000-8000-0000000000{number}"
                self.home.put(f"projects/-w-app/{other}.jsonl", b"")
                self.home.call(trash.delete, key=key(), id=other)

        # The names are listed once, for a purge that was cut off.
        self.assert_no_more_work(work, grow, with_names=False)

    def test_stores_that_are_gone_are_forgotten_but_for_the_latest_and_those_of_the_trash(self):
        self.home.call(trash.delete, key=key())
        shutil.rmtree(self.home.store.path)

        def work():
            keys = [self.home.key]
            for name in ("present", "old", "newer", "newest"):
                site = sites.make_site(Place(), "claude", {"CLAUDE_CONFIG_DIR": f"{self.root}/{name}"})
                sites.remember(site)
                keys.append(site.key)
            os.mkdir(f"{self.root}/present")
            keys.insert(2, "0123456789")
            with open(f"{self.home.state}/stores/{keys[2]}.json", "w") as file:
                file.write('{"v": 1, "harness": "claude", "sandbox": "removed", "env": {}}')
            for age, one in enumerate(keys):
                os.utime(f"{self.home.state}/stores/{one}.json", (age, age))
            sites.discover(Place(), None)
            return [os.path.exists(f"{self.home.state}/stores/{one}.json") for one in keys]

        with patch.object(sites, "KEPT_GONE", 2):
            self.assertEqual(self.home.run(work), [True, True, False, False, True, True])
