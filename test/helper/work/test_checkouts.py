from __future__ import annotations

import os
import subprocess
import tempfile
import unittest

from mooring_helper.base.documents import Json
from mooring_helper.ops.checkouts import locate


class Checkouts(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = folder.name
        self.git("init", "-q", "-b", "main")

    def git(self, *args: str) -> str:
        author = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        return subprocess.check_output(["git", *author, *args], cwd=self.root, text=True).strip()

    def find(self, path: str = "") -> Json | None:
        found: Json | None = locate({"sandbox": None, "directories": [os.path.join(self.root, path)]})["checkouts"][0]
        return found

    def test_origin_outranks_the_first_remote_and_no_password_leaves_the_host(self) -> None:
        self.assertIsNone(self.find())
        self.git("remote", "add", "fork", "/srv/a#b.git")
        unborn = {"remote": "/srv/a#b.git", "branch": "main", "head": None, "prefix": "."}
        self.assertEqual(self.find(), unborn)
        self.git("remote", "add", "origin", "https://owner:secret@example.com/web")
        self.assertEqual(self.find("gone/away"), {**unborn, "remote": "https://example.com/web", "prefix": "gone/away"})

    def test_the_head_is_found_loose_packed_and_detached(self) -> None:
        self.git("remote", "add", "origin", "example.com:web")
        self.git("commit", "-q", "--allow-empty", "-m", "first")
        expected = {"remote": "example.com:web", "head": self.git("rev-parse", "HEAD"), "prefix": "."}
        for step, branch in ((["status"], "main"), (["pack-refs", "--all"], "main"), (["switch", "-qd"], None)):
            self.git(*step)
            self.assertEqual(self.find(), {**expected, "branch": branch})

    def test_a_nested_checkout_is_its_own_repository(self) -> None:
        self.git("remote", "add", "origin", "example.com:web")
        self.git("init", "-q", "vendor/lib")
        self.assertIsNone(self.find("vendor/lib/src"))

    def test_a_pipe_in_place_of_a_file_holds_nothing_up(self) -> None:
        os.unlink(f"{self.root}/.git/config")
        os.mkfifo(f"{self.root}/.git/config")
        self.assertIsNone(self.find())
