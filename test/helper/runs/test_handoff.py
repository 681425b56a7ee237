"""Kills the helper at each step of a handoff, beside a real keeper."""

from __future__ import annotations

import itertools
import os
import tempfile
import unittest
from contextlib import suppress
from unittest.mock import patch

from crash_driver import Fault, Killed
from crash_homes import THREAD, Home
from mooring_helper.base.errors import Refusal
from mooring_helper.ops import handoffs, runs
from mooring_helper.places.place import Place
from mooring_helper.runs import keepers
from mooring_helper.system import writable

GIVER, TAKER = ({"id": name, "name": name} for name in ("giver", "taker"))


class Kill(Fault):
    """A kill inside a transaction is one just before its commit, and each round has more events to insert."""

    def step(self, call):
        if call != "INSERT":
            super().step(call)


class HandoffTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.mkdtemp()
        self.home = Home(f"{folder}/home", f"{folder}/state", "claude", with_thread=True)
        self.start()

    def tearDown(self):
        self.home.call(runs.stop, client=GIVER)

    def start(self):
        self.run_id = f"r{os.urandom(8).hex()}"
        command = {"argv": ["sleep", "600"], "env": {}, "extraEnv": {}, "directory": "/", "rows": 24, "cols": 80}
        how = {"mode": "interactive", "persist": "dtach", "restricted": False, "idleMs": None, "wait": False}
        thread = {"harness": "claude", "thread": THREAD, "mustExist": True}
        self.home.call(runs.start, run=self.run_id, client=GIVER, **thread, **command, **how)

    def ask(self, request):
        return self.home.run(lambda: keepers.ask(Place(), self.run_id, request))

    def epoch(self):
        return self.ask({"op": "status"})["epoch"]

    def offer(self, key, fault=None):
        return self.home.call(handoffs.offer, fault, client=GIVER, key=key, goal="go", notes=None, to=None)

    def step(self, method, handoff, fault=None, **params):
        defaults = {"client": TAKER, "hold": False, "harness": None, "reason": None, "ref": "new"}
        return self.home.call(method, fault, **{**defaults, **params, "id": handoff["id"]})

    def faults(self):
        """A key and a kill at the first step, then at the second, and so on until the work gets through."""
        for number in itertools.count(1):
            fault = Kill(number)
            yield f"key{number}", fault
            if not fault.struck:
                self.assertGreater(number, 3)
                return

    def test_an_offer_is_finished_by_repeating_it(self):
        for key, fault in self.faults():
            with suppress(Killed):
                self.offer(key, fault)
            handoff = self.offer(key)
            self.assertEqual([step["state"] for step in handoff["steps"]], ["requested", "prepared"])
            self.assertEqual(self.epoch(), 0)
            self.step(handoffs.abort, handoff)

    def test_a_take_fences_once_and_is_finished_by_repeating_it(self):
        for epoch, (key, fault) in enumerate(self.faults(), 1):
            handoff = self.offer(key)
            with suppress(Killed):
                self.step(handoffs.take, handoff, fault)
            taken = self.step(handoffs.take, handoff)
            self.assertEqual((taken["state"], taken["grant"]["epoch"], self.epoch()), ("retired", epoch, epoch))
            self.assertEqual(len(taken["steps"]), 5)

    def test_an_abort_after_a_killed_take_succeeds_only_if_nobody_was_fenced(self):
        outcomes = set()
        for key, fault in self.faults():
            handoff, epoch = self.offer(key), self.epoch()
            with suppress(Killed):
                self.step(handoffs.take, handoff, fault)
            with suppress(Refusal):
                self.step(handoffs.abort, handoff, client=GIVER)
            outcome = self.step(handoffs.find, handoff)["handoff"]["state"]
            self.assertEqual(outcome, "retired" if self.epoch() > epoch else "aborted")
            outcomes.add(outcome)
        self.assertEqual(outcomes, {"retired", "aborted"})

    def test_a_handoff_to_another_harness_ends_the_old_run_only_once_it_is_resumed(self):
        def go_through(handoff, fault=None):
            self.step(handoffs.take, handoff, fault, harness="codex")
            self.step(handoffs.resumed, handoff, fault)
            return self.step(handoffs.retire, handoff, fault)

        for key, fault in self.faults():
            handoff = self.offer(key)
            with suppress(Killed):
                go_through(handoff, fault)
            if self.step(handoffs.find, handoff)["handoff"]["state"] in ("prepared", "committed"):
                self.assertIn(self.home.look()[0], ("starting", "running"))
            steps = [step["state"] for step in go_through(handoff)["steps"]]
            self.assertEqual(steps[2:], ["committed", "resumed", "retired"])
            self.assertEqual(self.home.look()[0], "saved")
            self.start()

    def test_a_keeper_tells_a_later_version_its_status_and_declines_what_it_does_not_know(self):
        self.assertEqual(self.ask({"v": 99, "op": "status"})["v"], 1)
        self.assertEqual(self.ask({"v": 99, "op": "teleport"})["kind"], "unknown")

    def test_nothing_is_changed_where_the_state_is_on_a_network_filesystem(self):
        # The lab cannot mount one, so every filesystem here is taken for one.
        with open("/proc/self/mounts") as mounts:
            everything = patch.object(writable, "NETWORK_FILESYSTEMS", tuple(line.split()[2] for line in mounts))
        with everything, self.assertRaisesRegex(Refusal, "only reads here"):
            self.home.call(runs.stop, client=GIVER)
        self.assertEqual(self.epoch(), 0)
