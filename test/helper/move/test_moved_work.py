from __future__ import annotations

import itertools
import os
import subprocess
import tempfile
import unittest
from contextlib import suppress
from typing import Any
from unittest.mock import patch

import crash_driver
from crash_driver import Failed, Fault, Killed
from crash_homes import Home, carry, key, settle
from mooring_helper.move import work
from mooring_helper.ops import move
from mooring_helper.work.git import Git
from mooring_helper.work.worktrees import list_worktrees, worktree_path

# The steps of the thread's own files are tried by crash_steps.py.
OTHER_STEPS = ("mkdir", "pwrite", "ftruncate", "fsync", "open", "INSERT", "UPDATE", "DELETE")


class MovesToAWorktree(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = os.path.realpath(folder.name)
        self.source = Home(f"{self.root}/a", f"{self.root}/a-state", "claude", with_thread=True)
        self.destination = Home(f"{self.root}/b", f"{self.root}/b-state", "claude", with_thread=False)
        self.clone, self.path = f"{self.root}/clone", self.destination.run(lambda: worktree_path("fix"))
        os.mkdir(self.clone)
        self.sh("git init -qb main; echo one >a; git add a; git commit -qm First; echo wip >b; git add b")
        self.start = {"commit": self.sh("git rev-parse HEAD"), "tree": self.sh("git write-tree")}
        self.sh("git reset -q --hard")
        self.untouched = self.describe_clone()

        attempt = Git.attempt

        def counted(git: Git, *args: str, **options: Any) -> Any:
            if args[0] in ("worktree", "update-ref", "read-tree", "reset", "branch"):
                crash_driver.step("git")
            return attempt(git, *args, **options)

        for patched in (
            patch.object(Git, "attempt", counted),
            patch("mooring_helper.work.git.read_environment", lambda: dict(os.environ)),
        ):
            patched.start()
            self.addCleanup(patched.stop)

    def sh(self, script: str, cwd: str | None = None) -> str:
        return subprocess.check_output(["sh", "-ec", script], cwd=cwd or self.clone, text=True).strip()

    def describe_clone(self) -> str:
        return self.sh("git for-each-ref; git worktree list; git status -s")

    def stage(self, fault: Fault | None = None, commits: bool = False) -> str:
        """Takes a move as far as its worktree. Unless it `commits`, the client then dies."""
        move_id = key()

        def add() -> None:
            self.destination.call(move.add_worktree, fault, move=move_id, clone=self.clone, name="fix", **self.start)
            if not commits:
                raise Killed

        with suppress(Killed):
            carry(self.source, self.destination, move_id, once_staged=add)
        return move_id

    def assert_undone(self) -> None:
        self.assertEqual((self.source.look()[0], self.destination.look()), ("saved", ("absent", [])))
        self.assertEqual((self.destination.run(list_worktrees), os.path.lexists(self.path)), ([], False))
        self.assertEqual(self.describe_clone(), self.untouched)

    def test_a_kill_at_any_step_of_making_it_leaves_nothing_once_the_move_is_repeated(self) -> None:
        for step in itertools.count(1):
            fault = Fault(step, passed_over=OTHER_STEPS)
            settle(self.source, self.destination, self.stage(fault))
            self.assert_undone()
            if not fault.struck:
                break
        self.assertGreater(step, 5)

    def test_a_kill_at_any_step_of_removing_it_is_made_good_by_the_next_try(self) -> None:
        for step in itertools.count(1):
            move_id, fault = self.stage(), Fault(step, passed_over=OTHER_STEPS)
            with suppress(Killed):
                settle(self.source, self.destination, move_id, fault)
            settle(self.source, self.destination, move_id)
            self.assert_undone()
            if not fault.struck:
                break
        self.assertGreater(step, 5)

    def test_once_the_source_has_committed_the_worktree_stays_and_its_work_counts_as_not_pulled(self) -> None:
        settle(self.source, self.destination, self.stage(commits=True))
        self.assertEqual((self.source.look()[0], self.destination.look()[0]), ("absent", "saved"))
        self.assertEqual(self.sh("git status -sb", self.path), "## fix\n?? b")
        self.destination.call(move.worktree_place, name="fix")
        self.assertEqual([one.delivered for one in self.destination.run(list_worktrees)], [[]])

    def test_one_in_which_somebody_has_worked_since_outlasts_the_move(self) -> None:
        move_id = self.stage()
        self.sh("echo mine >>b", self.path)
        settle(self.source, self.destination, move_id)
        self.assertEqual((self.source.look()[0], self.destination.look()[0]), ("saved", "absent"))
        self.assertEqual(self.sh("cat b", self.path), "wip\nmine")

    def test_one_that_an_earlier_release_has_left_is_removed_when_its_name_is_wanted(self) -> None:
        move_id = self.stage()
        with patch.object(work, "discard"):
            settle(self.source, self.destination, move_id)
        self.assertTrue(os.path.isdir(self.path))
        self.destination.call(move.worktree_place, name="fix")
        self.assert_undone()

    def test_a_move_that_was_dropped_makes_none(self) -> None:
        move_id = self.stage()
        settle(self.source, self.destination, move_id)
        with self.assertRaisesRegex(Failed, "taken its move over"):
            self.destination.call(move.add_worktree, Fault(), move=move_id, clone=self.clone, name="fix", **self.start)
        self.assert_undone()
