"""The copy of a pinned thread."""

from __future__ import annotations

import glob
import itertools
import os
import shutil
import unittest
from contextlib import suppress
from unittest.mock import patch

from crash_driver import Fault, Killed
from crash_homes import CHILD, THREAD, Home, carry, key, scratch_folder, settle
from mooring_helper.ops import marks, trash
from mooring_helper.places.sites import find_site
from mooring_helper.plans import mirror
from mooring_helper.trash import copies
from store_fixtures import as_lines, user

TRANSCRIPT = f"projects/-w-app/{THREAD}.jsonl"


class CopyCase(unittest.TestCase):
    harness = "claude"

    def setUp(self) -> None:
        self.root = scratch_folder(self)
        self.start()

    def start(self) -> None:
        self.home = Home(f"{self.root}/home", f"{self.root}/state", self.harness, with_thread=True)
        self.home.call(marks.change, changes={"pinned": True})
        self.assertEqual(self.look(), [])

    def look(self, fault: Fault | None = None, busy: tuple[str, ...] = (), thread: str = THREAD) -> list[object]:
        return self.home.run(lambda: copies.tend(find_site(self.home.key), [thread], None, busy), fault)

    def kept(self) -> list[str]:
        return glob.glob(f"{self.home.state}/pinned/*/*")

    def vanish(self) -> None:
        for path in glob.glob(f"{self.home.store.path}/**/*{THREAD}*", recursive=True):
            shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)

    def restore(self) -> dict[str, object]:
        (entry,) = self.home.look()[1]
        self.home.call(trash.restore, entry=entry["id"])
        return self.home.snapshot()


class ClaudeCopies(CopyCase):
    def add_turn(self, text: str = "more") -> None:
        self.home.put(TRANSCRIPT, as_lines(user("c", "b", text)))

    def test_a_thread_that_vanishes_comes_back_as_it_was_at_the_last_look_and_is_kept_again(self) -> None:
        self.add_turn()
        self.home.put(f"tasks/{THREAD}/1.json", b"{}")
        os.unlink(f"{self.home.store.path}/projects/-w-app/{THREAD}/tool-results/one.txt")
        self.look()
        whole = self.home.snapshot()
        for _ in range(2):
            self.vanish()
            (warning,) = self.look()
            self.assertIn("has vanished", warning["message"])
            self.assertEqual((self.look(), self.kept(), self.restore()), ([], [], whole))

    def test_an_unchanged_thread_costs_no_write_and_a_longer_one_only_its_new_end(self) -> None:
        self.add_turn("x" * 1_000_000)
        self.look()
        counting = Fault(1000)
        self.look(counting)
        self.assertEqual(counting.steps, 0)
        self.add_turn()
        inodes = {part: os.stat(part).st_ino for part in glob.glob(f"{self.kept()[0]}/parts/*")}
        self.look(busy=(THREAD,))
        self.assertEqual({part: os.stat(part).st_ino for part in inodes}, inodes)
        whole = self.home.snapshot()
        self.vanish()
        self.assertEqual(self.restore(), whole)

    def test_a_transcript_that_was_rewritten_is_copied_anew(self) -> None:
        os.unlink(f"{self.home.store.path}/{TRANSCRIPT}")
        self.add_turn("other" * 1000)
        self.look()
        whole = self.home.snapshot()
        self.vanish()
        self.assertEqual(self.restore(), whole)

    def test_a_file_that_was_added_at_work_is_copied_once_the_thread_rests(self) -> None:
        self.add_turn()
        self.home.put(f"tasks/{THREAD}/1.json", b"{}")
        self.look(busy=(THREAD,))
        self.look()
        whole = self.home.snapshot()
        self.vanish()
        self.assertEqual(self.restore(), whole)

    def test_what_the_clean_up_leaves_behind_does_not_block_the_restore(self) -> None:
        self.home.put(f"file-history/{THREAD}/empty@v1", b"changed since")
        whole = self.home.snapshot()
        os.unlink(f"{self.home.store.path}/{TRANSCRIPT}")
        self.assertEqual(self.restore(), whole)

    def test_a_delete_is_no_vanishing_and_a_purge_destroys_the_copy(self) -> None:
        entry = self.home.call(trash.delete, key=key())["id"]
        self.assertEqual((self.look(), self.home.parcels(), len(self.kept())), ([], [entry], 1))
        self.home.call(trash.purge, entry=entry)
        self.assertEqual((self.kept(), self.home.look()), ([], ("absent", [])))

    def test_nor_is_a_move(self) -> None:
        other, move = Home(f"{self.root}/other", f"{self.root}/other-state", "claude", with_thread=False), key()
        carry(self.home, other, move)
        self.assertEqual(self.look(), [])
        settle(self.home, other, move)
        self.assertEqual(([entry["id"] for entry in self.home.look()[1]], self.kept()), ([move], []))

    def test_a_delete_from_before_the_copy_explains_nothing(self) -> None:
        earlier = self.home.call(trash.delete, key=key())["id"]
        self.add_turn()
        self.look()
        self.vanish()
        self.assertEqual(len(self.look()), 1)
        self.assertEqual(len({earlier, *self.home.parcels()}), 2)

    def test_unpinning_destroys_the_copy_and_a_look_that_began_before_makes_none(self) -> None:
        self.home.call(marks.change, changes={"pinned": False})
        self.assertEqual(self.kept(), [])
        self.assertEqual((self.look(), self.kept()), ([], []))

    def test_a_copy_that_cannot_be_made_is_a_warning_and_the_last_one_stays(self) -> None:
        whole = self.home.snapshot()
        self.add_turn()
        with patch.object(mirror, "MAX_BYTES", 10):
            self.assertIn("is not up to date", self.look()[0])
        self.vanish()
        self.assertEqual(self.restore(), whole)

    def test_a_crash_while_it_is_refreshed_or_goes_to_the_trash_loses_nothing(self) -> None:
        for is_vanished in (False, True):
            for step in itertools.count(1):
                self.start()
                states = [self.home.snapshot()]
                self.vanish() if is_vanished else self.add_turn()
                states.append(self.home.snapshot())
                fault = Fault(step)
                with suppress(Killed):
                    self.look(fault)
                self.vanish()
                self.assertIn(self.restore(), states[: 2 - is_vanished])
                if not fault.struck:
                    break
            self.assertGreater(step, 3)


class CodexCopies(CopyCase):
    harness = "codex"

    def test_its_rows_come_back_too_and_those_that_stayed_are_kept(self) -> None:
        self.home.sql("state_5.sqlite", "UPDATE threads SET name = 'renamed' WHERE id = ?", THREAD)
        whole = self.home.snapshot()
        self.vanish()
        self.home.sql("goals_1.sqlite", "DELETE FROM goals")
        self.assertEqual(self.restore(), whole)

    def test_a_subagent_gets_no_copy_of_its_own(self) -> None:
        self.home.sql("state_5.sqlite", "DELETE FROM threads WHERE id = ?", CHILD)
        self.home.call(marks.change, id=CHILD, changes={"pinned": True})
        self.assertEqual((self.look(thread=CHILD), len(self.kept())), ([], 1))
