import os
import tempfile
import unittest
from pathlib import Path

from mooring_helper.system.linux import calls as linux


class FolderWatchTest(unittest.TestCase):
    def setUp(self):
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        self.home = Path(home.name)
        self.folder = self.home / "store" / "sessions"
        self.inotify = linux.open_inotify()
        self.addCleanup(os.close, self.inotify)
        linux.watch_folder(self.inotify, str(self.folder))

    def wakes(self):
        try:
            os.read(self.inotify, 1 << 16)
        except BlockingIOError:
            return False
        linux.watch_folder(self.inotify, str(self.folder))
        return True

    def test_a_folder_two_levels_short_of_existing_is_followed_into_being(self):
        self.assertFalse(self.wakes())
        for step in (self.folder.parent.mkdir, self.folder.mkdir, (self.folder / "1.json").touch):
            step()
            self.assertTrue(self.wakes())

    def test_the_home_is_not_watched_once_the_folder_is_there(self):
        self.folder.mkdir(parents=True)
        self.assertTrue(self.wakes())
        (self.home / "notes").touch()
        self.assertFalse(self.wakes())
