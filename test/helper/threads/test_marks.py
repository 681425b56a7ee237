import json
import os
import shutil
import threading
import unittest
from unittest.mock import patch

from crash_homes import BYSTANDER, THREAD, Home, carry, key, scratch_folder, settle
from mooring_helper.base.errors import Refusal
from mooring_helper.leases.endings import LastScreen, write_ending
from mooring_helper.leases.records import Run, run_folder, write_run
from mooring_helper.ops import marks, threads, trash
from mooring_helper.places.place import Place
from mooring_helper.system import machine
from mooring_helper.threads.marks import names
from mooring_helper.threads.marks.unread import is_unread
from store_fixtures import uuid

RUN = "r0123456789abcdef"
UNMARKED = {"name": None, "pinned": False, "unread": False}


class MarksCase(unittest.TestCase):
    def setUp(self):
        self.root = scratch_folder(self)
        self.home = Home(f"{self.root}/home", f"{self.root}/state", "claude", with_thread=True)
        self.file = f"{self.home.state}/marks/names.json"
        environment = patch.dict(os.environ, HOME=self.home.path)
        environment.start()
        self.addCleanup(environment.stop)

    def change(self, thread=THREAD, home=None, **changes):
        return (home or self.home).call(marks.change, id=thread, run=RUN, changes=changes)

    def find(self, word, home=None):
        return (home or self.home).call(threads.find, id=word, storeKey=None)

    def ids(self, word):
        return [match["live"]["id"] for match in self.find(word)["matches"]]

    def marks(self, home=None):
        return self.find(THREAD, home)["matches"][0]["marks"]

    def listing(self):
        stream = threads.changes({"cursor": None})
        with stream.sock:
            stream.work()
        return stream.reply

    def stored(self):
        with open(self.file) as file:
            return file.read()

    def write_run(self, **fields):
        """With no keeper it is starting; with one and the phase "ended" it is over."""
        here = {"boot": machine.boot_id(), "machine": machine.machine_id(), "uptime_ms": machine.uptime_ms()}
        run = Run(RUN, harness="claude", store=self.home.key, **here)._replace(**fields)
        os.makedirs(run_folder(Place(), RUN), exist_ok=True)
        open(f"{run_folder(Place(), RUN)}/lock", "w").close()
        write_run(Place(), run, sync=False)
        return run

    def end_run(self, **fields):
        return self.write_run(**{"thread": THREAD, "first_thread": THREAD, "keeper_pid": 1, "phase": "ended", **fields})

    def assert_refused(self, code, action, *args, **options):
        with self.assertRaises(Refusal) as caught:
            action(*args, **options)
        self.assertEqual(caught.exception.code, code)


class Names(MarksCase):
    def test_a_name_finds_its_thread_beside_those_whose_id_has_it_unless_it_is_a_whole_id(self):
        self.change(name="fix")
        self.assertEqual([self.ids("fix"), self.ids("fi")], [[THREAD], []])
        self.change(name=BYSTANDER[-12:])
        self.assertEqual(self.ids(BYSTANDER[-12:]), [THREAD, BYSTANDER])
        self.change(name=THREAD[-12:])
        self.assertEqual(self.ids(THREAD[-12:]), [THREAD])
        self.change(name=BYSTANDER)
        self.assertEqual(self.ids(BYSTANDER), [BYSTANDER])

    def test_no_change_is_lost_among_many_at_once(self):
        def name(number):
            marks.change({"storeKey": self.home.key, "id": uuid(number), "changes": {"name": f"n{number}"}})

        workers = [threading.Thread(target=name, args=[number]) for number in range(20)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        self.assertEqual(len(names.read_marks()), 20)

    def test_a_runs_name_goes_to_its_first_thread_although_the_run_went_on_and_ended_unseen(self):
        self.write_run()
        self.change(None, name="fix")
        self.assertEqual(self.ids("fix"), [None])
        self.assertEqual([(one["id"], one["marks"]["name"]) for one in self.listing()["marked"]], [(RUN, "fix")])
        self.end_run(thread=BYSTANDER)
        self.assertEqual(self.ids("fix"), [THREAD])
        self.assertNotIn(RUN, self.stored())

    def test_so_it_does_when_the_ledger_has_lost_the_run(self):
        run = self.write_run()
        self.change(None, name="fix")
        write_ending(Place(), run._replace(thread=THREAD), {}, LastScreen(), is_saved=True)
        shutil.rmtree(run_folder(Place(), RUN))
        self.home.damage_ledger(b"damaged" * 100)
        self.assertEqual(self.ids("fix"), [THREAD])

    def test_they_follow_a_store_that_moves_and_moves_back(self):
        self.change(name="fix", pinned=True)
        os.rename(self.home.store.path, f"{self.root}/elsewhere")
        os.symlink(f"{self.root}/elsewhere", self.home.store.path)
        self.assertEqual(self.ids("fix"), [THREAD])
        (marked,) = self.listing()["marked"]
        self.assertNotEqual(marked["storeKey"], self.home.key)
        self.change(name="other")
        os.unlink(self.home.store.path)
        os.rename(f"{self.root}/elsewhere", self.home.store.path)
        self.assertEqual(self.marks(), {**UNMARKED, "name": "other", "pinned": True})

    def test_they_outlast_the_trash_and_go_with_the_last_copy_in_it(self):
        self.change(name="secret", pinned=True)
        first = self.home.call(trash.delete, key=key())["id"]
        self.assertEqual([self.ids("secret"), self.listing()["marked"]], [[], []])
        self.assertEqual([entry["id"] for entry in self.find("secret")["former"]], [first])
        self.home.call(trash.restore, entry=first)
        self.assertEqual(self.marks(), {**UNMARKED, "name": "secret", "pinned": True})
        second = self.home.call(trash.delete, key=key())["id"]
        self.home.put(f"projects/-w-app/{THREAD}.jsonl", b"{}\n")
        self.change(pinned=False)
        third = self.home.call(trash.delete, key=key())["id"]
        self.home.call(trash.purge, entry=second)
        self.assertEqual([one["marks"]["name"] for one in trash.entries({"named": "secret"})["entries"]], ["secret"])
        self.home.call(trash.purge, entry=third)
        self.assertNotIn("secret", self.stored())

    def test_a_pinned_thread_that_vanishes_is_in_the_trash_by_its_name_as_the_last_listing_saw_it(self):
        self.change(name="fix", pinned=True)
        transcript = self.home.put(f"projects/-w-app/{THREAD}.jsonl", b'{"type": "later"}\n')
        before = self.home.snapshot()[transcript]
        self.listing()
        os.unlink(transcript)
        (entry,) = self.find("fix")["former"]
        self.home.call(trash.restore, entry=entry["id"])
        self.assertEqual(self.home.snapshot()[transcript], before)
        self.change(pinned=False)
        os.unlink(transcript)
        self.assertEqual(trash.entries({})["entries"], [])

    def test_a_move_carries_them_and_none_changes_meanwhile(self):
        there = Home(f"{self.root}/there", f"{self.root}/state2", "claude", with_thread=False)
        self.change(name="fix", pinned=True)
        self.end_run(finished_ms=5)
        self.assertTrue(self.marks()["unread"])
        out, back = key(), key()
        carry(self.home, there, out)
        self.assert_refused("held", self.change, name="late")
        settle(self.home, there, out)
        self.assertEqual(self.marks(there), {"name": "fix", "pinned": True, "unread": True})
        self.change(home=there, name=None, pinned=False)
        there.call(marks.read)
        carry(there, self.home, back)
        settle(there, self.home, back)
        self.assertEqual(self.marks(), UNMARKED)

    def test_a_forged_name_does_not_arrive(self):
        def forge(manifest, payload):
            manifest["marks"] = {THREAD: {"name": "\x1b[2J"}, BYSTANDER: {"name": "stolen"}}
            return payload

        there, move = Home(f"{self.root}/there", f"{self.root}/state2", "claude", with_thread=False), key()
        carry(self.home, there, move, forge=forge)
        settle(self.home, there, move)
        self.assertEqual([self.marks(there), self.find("stolen", there)["matches"]], [UNMARKED, []])

    def test_those_of_threads_that_are_gone_make_room_and_no_others(self):
        with patch.object(names, "MAX_MARKED", 2):
            self.change(uuid(8), name="gone")
            self.change(name="trashed")
            self.home.call(trash.delete, key=key())
            self.change(BYSTANDER, name="here")
            self.assertEqual({mark.name for mark in names.read_marks().values()}, {"trashed", "here"})
            self.assert_refused("too_large", self.change, uuid(9), name="more")

    def test_a_file_that_is_damaged_or_newer_is_reported_and_never_overwritten(self):
        self.change(name="fix")
        for content in ('{"v": 1, "sto', json.dumps({"v": 2, "stores": {}})):
            with open(self.file, "w") as file:
                file.write(content)
            self.assertIn("names.json is damaged", self.listing()["warnings"][-1]["message"])
            self.assertEqual(self.marks(), UNMARKED)
            self.assert_refused("store_unreadable", self.change, pinned=True)
            self.assertEqual(self.stored(), content)


class Unread(MarksCase):
    def test_a_live_run_is_unread_once_it_has_finished_since_anybody_looked(self):
        for times, run, expected in [
            ({}, None, False),
            ({}, Run(), False),
            ({}, Run(finished_ms=5), True),
            ({}, Run(finished_ms=5, controller={"client": "dev"}), False),
            ({}, Run(finished_ms=5, seen_ms=5), False),
            ({"readMs": 6}, Run(finished_ms=5), False),
            ({"readMs": 4}, Run(finished_ms=5), True),
            ({"finishedMs": 5}, Run(), True),
            ({"finishedMs": 5}, Run(seen_ms=6), False),
        ]:
            self.assertEqual(is_unread(times, run), expected, (times, run))

    def test_the_mark_outlasts_the_run_until_it_is_read(self):
        self.end_run(finished_ms=5)
        self.assertEqual([(one["id"], one["marks"]["unread"]) for one in self.listing()["marked"]], [(THREAD, True)])
        self.assertFalse(os.path.exists(run_folder(Place(), RUN)))
        before = os.stat(os.path.dirname(self.file)).st_mtime_ns
        self.assertTrue(self.marks()["unread"])
        self.assertEqual(os.stat(os.path.dirname(self.file)).st_mtime_ns, before)
        self.home.call(marks.read)
        self.assertEqual(self.listing()["marked"], [])

    def test_a_run_that_was_cut_off_leaves_it_and_one_that_was_seen_to_its_end_takes_it_away(self):
        self.end_run(phase="running", boot="an earlier one", controller={"client": "dev"})
        self.assertTrue(self.marks()["unread"])
        self.end_run(finished_ms=2 << 41, seen_ms=2 << 41)
        self.assertFalse(self.marks()["unread"])
