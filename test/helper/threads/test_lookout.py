from __future__ import annotations

import os
import tempfile
import unittest
from unittest import mock

from mooring_helper.base.state import state_path
from mooring_helper.threads import lookout
from mooring_helper.threads.occupancy import Occupancy


class Lookout(unittest.TestCase):
    def setUp(self) -> None:
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        self.addCleanup(mock.patch.stopall)
        mock.patch.dict(os.environ, HOME=home.name).start()
        self.clock = mock.patch.object(lookout.time, "monotonic", return_value=1000.0).start()
        self.looks = mock.patch.object(lookout, "Occupancy", side_effect=Occupancy).start()
        self.lookout = lookout.Lookout()
        self.assertTrue(self.lookout.has_news())
        self.lookout.has_news()  # The first look makes folders of its own.
        self.looks.reset_mock()

    def test_while_nothing_changes_processes_are_read_only_now_and_then(self) -> None:
        self.assertEqual([self.lookout.has_news() for _ in range(10)], [False] * 10)
        self.looks.assert_not_called()
        self.clock.return_value += lookout.UNPROMPTED_LOOKS.max_s
        self.assertFalse(self.lookout.has_news())
        self.looks.assert_called_once()

    def test_a_new_run_is_news_at_the_next_glance_and_only_once(self) -> None:
        os.makedirs(state_path("run"), exist_ok=True)
        self.lookout.has_news()
        os.makedirs(state_path("run", "runs", "r0123456789"))
        with open(state_path("run", "runs", "r0123456789", "record.json"), "w") as record:
            record.write("{}")
        self.assertTrue(self.lookout.has_news())
        self.looks.assert_called_once()
        self.lookout.has_news()
        self.assertFalse(self.lookout.has_news())

    def test_a_change_to_the_ledger_is_news_without_a_look(self) -> None:
        os.makedirs(state_path(), exist_ok=True)
        open(state_path("ledger.db"), "a").close()
        self.assertTrue(self.lookout.has_news())
        self.looks.assert_not_called()
