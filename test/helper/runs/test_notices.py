"""Which changes of a run's record give a notice. The clock is the test's own."""

from __future__ import annotations

import json
import os
import unittest
from types import SimpleNamespace
from urllib.error import URLError

from mooring_helper.base.state import now_ms
from mooring_helper.keeper.journal import Journal
from mooring_helper.leases.prompts import PromptQueue
from mooring_helper.leases.records import Run, run_folder, write_run
from mooring_helper.places.place import Place
from mooring_helper.places.sites import make_site, remember
from mooring_helper.runs import parking
from mooring_helper.runs.notices.post import build_request, explain
from mooring_helper.runs.notices.watch import Event, Watch
from mooring_helper.runs.notices.wording import describe
from mooring_helper.system.locks import try_lock
from mooring_helper.system.terminate import without_other_runs
from store_fixtures import uuid

PERSON = {"client": "dev@laptop"}
CLEAN = {"status": 0, "reason": None, "fault": False}


class Watching(unittest.TestCase):
    def setUp(self) -> None:
        self.place, self.now_s, self.writes = Place(), 0.0, 0
        site = make_site(self.place, "claude", {})
        remember(site)
        self.thread = uuid(int.from_bytes(os.urandom(2), "big"))
        self.transcript = f"{site.store.path}/projects/-app/{self.thread}.jsonl"
        run = Run(f"r{os.urandom(8).hex()}", 1, "claude", site.key, self.thread, self.thread, "/app", phase="running")
        run = run._replace(keeper_pid=1, started_ms=now_ms() - 1000)
        self.lock = open(try_lock(self.place.tree, f"{run_folder(self.place, run.id)}/lock") or -1)  # noqa: SIM115
        self.addCleanup(self.lock.close)
        write_run(self.place, run, sync=False)
        self.journal, self.watch = Journal(self.place, run), Watch(self.place, run.id)

    def events(self, seconds: int, **changes: object) -> list[str]:
        self.journal.update(**changes)
        # Time passes only on the test's clock, so a new record could have the old one's stamp.
        os.utime(f"{run_folder(self.place, self.journal.run.id)}/record.json", (0, self.now_s))
        found = []
        for _ in range(2 * seconds):
            self.now_s += 0.5
            found.append(None if self.watch.is_over else self.watch.look(self.now_s))
        return [event.kind for event in found if event]

    def say(self, text: str = "hello") -> None:
        os.makedirs(os.path.dirname(self.transcript), exist_ok=True)
        record = {
            "type": "user",
            "uuid": uuid(self.writes),
            "cwd": "/app",
            "timestamp": "2020-01-01T00:00:00Z",
            "message": {"role": "user", "content": text},
        }
        with open(self.transcript, "a") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        self.writes += 1
        os.utime(self.transcript, (0, now_ms() / 1000 + self.writes))

    def finish_turn(self, **changes: object) -> list[str]:
        self.events(1, activity="working", **changes)
        self.say()
        return self.events(3, activity="idle")

    def test_a_wait_is_told_of_once_and_only_after_five_seconds(self) -> None:
        self.assertEqual(self.events(4, activity="waiting") + self.events(1, activity="working"), [])
        self.assertEqual(self.events(5, activity="waiting", controller=PERSON), [])
        self.assertEqual(self.events(600), ["waiting"])
        self.assertFalse(self.watch.is_over)

    def test_idling_after_a_busy_resume_or_a_menu_is_no_finish(self) -> None:
        self.assertEqual(self.finish_turn() + self.events(9), [])
        self.assertEqual(self.events(1, activity="waiting") + self.events(9, activity="idle"), [])
        self.assertEqual(self.finish_turn() + self.events(60), ["finished"])

    def test_a_turn_between_two_looks_is_a_finish(self) -> None:
        self.events(3, activity="idle")
        self.say()
        self.assertEqual(self.events(3, activity_ms=now_ms() + 1), ["finished"])

    def test_a_prompt_whose_turn_never_showed_is_a_finish(self) -> None:
        self.events(3, activity="idle")
        queue = PromptQueue(self.place, self.journal.run.store, self.thread)
        self.journal.update(prompt="p1")
        self.say()
        queue.advance(parking.park(queue, "p1", {"text": "hello"}), "done")
        self.assertEqual(self.events(60, prompt=""), ["finished"])

    def test_a_turn_that_a_person_saw_is_none(self) -> None:
        self.assertEqual(self.finish_turn(controller=PERSON), [])
        self.journal.event("detach")
        self.assertEqual(self.events(60, controller={}), [])

    def test_a_turn_that_ended_while_control_was_lapsing_is_one(self) -> None:
        self.assertEqual(self.finish_turn(controller=PERSON) + self.events(25), [])
        self.journal.event("lapse")
        self.assertEqual(self.events(60, controller={}), ["finished"])

    def test_a_lapse_long_after_the_turn_is_none(self) -> None:
        self.assertEqual(self.finish_turn(controller=PERSON) + self.events(60), [])
        self.journal.event("lapse")
        self.assertEqual(self.events(60, controller={}), [])

    def test_a_killed_keeper_is_a_failure(self) -> None:
        self.events(1, activity="working")
        self.lock.close()
        self.assertEqual(self.events(9), ["failed"])
        self.assertTrue(self.watch.is_over)

    def test_a_person_who_quits_is_told_nothing(self) -> None:
        self.events(1, controller=PERSON)
        self.assertEqual(self.events(1, phase="ended", exit=CLEAN, controller={}), [])

    def test_an_exit_with_nobody_there_is_a_finish(self) -> None:
        self.assertEqual(self.events(1, phase="ended", exit=CLEAN), ["finished"])

    def test_a_headless_turn_fails_although_its_run_ends_well(self) -> None:
        queue = PromptQueue(self.place, self.journal.run.store, self.thread)
        queue.advance(parking.park(queue, "p1", {"text": "hello"}), "failed")
        self.assertEqual(self.events(1, mode="headless", phase="ended", exit=CLEAN), ["failed"])

    def test_a_forged_record_gives_a_short_notice_of_one_line(self) -> None:
        self.say("a\nb\u202e" + "🐛" * 5000)
        run = self.journal.run._replace(harness="🐛" * 4000)
        notice = describe(Event("failed", run, "\x1b[2J\ud800" + "🐛" * 4000), "vm1", self.place)
        self.assertRegex(notice["text"], r'\A"a b ?🐛+…" on vm1 has failed: \[2J 🐛+…\.\Z')
        self.assertLess(len(build_request("http://localhost/", notice).data), 4096)


class Stopping(unittest.TestCase):
    def test_spares_the_notifier_of_the_runs_that_an_agent_started(self) -> None:
        notifier = SimpleNamespace(pid=3, parent=2, argv=["python3", "/helper/runs/notices/__main__.py"])
        server = SimpleNamespace(pid=4, parent=2, argv=["npm", "start"])
        table = SimpleNamespace(descendants=lambda _: [])
        self.assertEqual(without_other_runs([notifier, server], table, own_keeper=2), [server])


class Failures(unittest.TestCase):
    def test_no_reason_quotes_its_exception(self) -> None:
        for error in (ValueError("secret"), OSError("secret"), OSError(111, "secret"), URLError("secret")):
            self.assertNotIn("secret", explain(error)[0])
