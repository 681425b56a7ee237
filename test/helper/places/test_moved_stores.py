import os
import unittest
from unittest.mock import patch

from crash_homes import THREAD, Home, key, scratch_folder
from mooring_helper.leases.lease import Lease, LeaseFile, Owner
from mooring_helper.leases.prompts import PromptQueue
from mooring_helper.ops import trash
from mooring_helper.places.place import Place
from mooring_helper.places.sites import discover, find_site, make_site, remember
from mooring_helper.runs.parking import park
from mooring_helper.threads import directories


class MovedStore(unittest.TestCase):
    def setUp(self):
        self.root = scratch_folder(self)
        self.home = Home(f"{self.root}/home", f"{self.root}/state", "codex", with_thread=True)
        self.first = self.home.key
        environment = patch.dict(os.environ, HOME=self.home.path)
        environment.start()
        self.addCleanup(environment.stop)

    def move_store(self, name):
        """Leaves a link, and gives the new key."""
        link = self.home.store.path
        os.rename(os.path.realpath(link), f"{self.root}/{name}")
        if os.path.islink(link):
            os.unlink(link)
        os.symlink(f"{self.root}/{name}", link)
        return make_site(Place(), "codex", {}).key

    def rename_home(self):
        os.rename(self.home.path, f"{self.root}/renamed")
        self.home.path = os.environ["HOME"] = f"{self.root}/renamed"

    def test_every_earlier_key_names_the_store_also_once_it_is_back(self):
        second = self.move_store("one")
        self.assertEqual(find_site(self.first).keys, [second, self.first])
        third = self.move_store("two")
        self.assertEqual([find_site(one).key for one in (self.first, second, third)], [third] * 3)
        os.unlink(self.home.store.path)
        os.rename(f"{self.root}/two", self.home.store.path)
        self.assertEqual(find_site(third).keys, [self.first, *sorted([second, third])])

    def test_a_variable_may_take_the_place_of_the_link(self):
        second = self.move_store("one")
        find_site(self.first)
        os.unlink(self.home.store.path)
        remember(make_site(Place(), "codex", {"CODEX_HOME": f"{self.root}/one"}))
        self.assertEqual(find_site(self.first).key, second)
        self.assertEqual([site.key for site in discover(Place(), None) if site.harness == "codex"], [second])

    def test_files_and_rows_are_restored_into_a_renamed_home(self):
        before = self.home.snapshot()
        entry = self.home.call(trash.delete, key=key())["id"]
        self.rename_home()
        self.home.call(trash.restore, entry=entry)
        self.assertFalse(os.path.exists(f"{self.root}/home"))
        os.rename(self.home.path, f"{self.root}/home")
        self.assertEqual(self.home.snapshot(), before)

    def test_a_store_that_a_variable_places_in_the_home_goes_with_it(self):
        os.mkdir(f"{self.home.path}/work")
        site = make_site(Place(), "codex", {"CODEX_HOME": f"{self.home.path}/work"})
        remember(site)
        self.rename_home()
        self.assertEqual(find_site(site.key).store.path, f"{self.root}/renamed/work")

    def test_a_lease_under_any_key_keeps_out_a_taker_under_any_other(self):
        keys = (self.first, self.move_store("one"))
        find_site(keys[1])
        for held, wanted in (keys, keys[::-1]):
            # An older release, or a run from before the move, holds one file only.
            single = LeaseFile(Place(), held, THREAD)
            single.lock()
            single.write(Owner("move", key(), "other"))
            single.unlock()
            self.assertEqual(Lease(Place(), wanted, THREAD).take(Owner("delete", key(), "test")).state, "moving")
            single.lock()
            single.release()
        lease = Lease(Place(), keys[1], THREAD)
        self.assertIsNone(lease.take(Owner("move", key(), "test")))
        self.assertEqual([LeaseFile(Place(), one, THREAD).standing().state for one in keys], ["moving"] * 2)
        lease.release()
        self.assertEqual([LeaseFile(Place(), one, THREAD).standing().state for one in keys], ["gone"] * 2)

    def test_prompts_that_were_parked_under_two_keys_become_one_queue_in_their_order(self):
        for text in ("one", "two"):
            park(PromptQueue(Place(), self.first, THREAD), f"z{text}", {"text": text})
        second = self.move_store("one")
        unaware = PromptQueue(Place(), second, THREAD)
        park(unaware, "a", {"text": "three"})
        find_site(second)
        queue = PromptQueue(Place(), second, THREAD)
        park(queue, "b", {"text": "four"})
        for one in (queue, unaware, PromptQueue(Place(), self.first, THREAD)):
            self.assertEqual([one.read(prompt)["text"] for prompt in one.all()], ["one", "two", "three", "four"])

    def test_a_chosen_directory_goes_along(self):
        site = find_site(self.first)
        own = site.store.summarise(THREAD, site.store.sight(THREAD)).directory
        directories.remember(site, THREAD, self.root)
        self.move_store("one")
        self.assertEqual(directories.chosen(find_site(self.first), THREAD, own), self.root)
