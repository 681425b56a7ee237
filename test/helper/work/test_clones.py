from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from unittest.mock import patch

from mooring_helper.ops.checkouts import find, known


class Clones(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = os.path.realpath(folder.name)
        environment = patch.dict(os.environ, HOME=self.home)
        environment.start()
        self.addCleanup(environment.stop)
        self.root = self.sh("git init -qb main app; cd app; git commit -qm First --allow-empty; git rev-parse HEAD")

    def sh(self, script: str) -> str:
        return subprocess.check_output(["sh", "-ec", script], cwd=self.home, text=True).strip()

    def find(self, *likely: str, search: bool = True) -> list[tuple[str, bool]]:
        clones = find({"likely": list(likely), "search": search, "root": self.root})["clones"]
        return [(os.path.relpath(clone["path"], self.home), clone["hasRoot"]) for clone in clones]

    def test_likely_places_come_first_and_then_the_home_from_the_top(self) -> None:
        self.sh("git clone -q app 'a/b/é copy'; git clone -q app .hidden/copy; git init -q other")
        self.assertEqual(self.find(), [("app", True), ("other", False), ("a/b/é copy", True)])
        self.assertEqual(self.find("~/.hidden/copy/gone", "missing")[:2], [(".hidden/copy", True), ("app", True)])

    def test_a_linked_worktree_stands_for_its_checkout(self) -> None:
        self.sh("git -C app worktree add -q ../side")
        self.assertEqual(self.find("side", search=False), [("app", True)])

    def test_a_sandbox_is_never_taken_for_a_clone(self) -> None:
        work = ".local/state/mooring/sandboxes/box/work"
        self.sh(f"git clone -q app {work}; ln -s {work} link")
        self.assertEqual(self.find(work, "link"), [("app", True)])

    def test_a_partial_clone_fetches_nothing_to_answer(self) -> None:
        self.sh(
            "git -C app config uploadpack.allowFilter true; git -C app config uploadpack.allowAnySHA1InWant true\n"
            'git clone -q --filter=blob:none "file://$PWD/app" partial'
        )
        later = self.sh("cd app; git commit -qm Later --allow-empty; git rev-parse HEAD")
        asked = {"clone": f"{self.home}/partial", "commits": [later, self.root], "worktree": None}
        self.assertEqual(known(asked)["commits"], [self.root])

    def test_of_the_commits_that_a_clone_has_only_the_newest_of_each_line_is_named(self) -> None:
        tips = self.sh(
            "cd app; git commit -qm Main --allow-empty; git switch -qc side HEAD~; git commit -qm Side --allow-empty\n"
            "git rev-parse side main"
        ).split()
        asked = {"clone": f"{self.home}/app", "commits": ["1" * 40, *tips, self.root], "worktree": None}
        self.assertEqual(known(asked)["commits"], tips)
