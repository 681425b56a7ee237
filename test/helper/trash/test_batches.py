"""Many threads in one request. `crash_steps.py` interrupts one at every step."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from contextlib import contextmanager
from typing import Any, Callable, Iterator
from unittest.mock import patch

from crash_homes import BYSTANDER, CHILD, THREAD, Home, key
from mooring_helper.base import ledger
from mooring_helper.base.documents import Json
from mooring_helper.base.errors import Refusal
from mooring_helper.leases.lease import Lease, Owner
from mooring_helper.ops import marks, trash
from mooring_helper.places.place import Place
from mooring_helper.plans import parcels
from mooring_helper.trash import holding
from store_fixtures import TIME_MS, as_lines, event, header, user, uuid

OTHERS = [uuid(number) for number in range(10, 30)]
NEW_TURN = as_lines(user("c", "b", "more", timestamp="2026-02-02T03:04:05.678Z"))


class BatchCase(unittest.TestCase):
    harness = "claude"

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.addCleanup(folder.cleanup)
        self.home = Home(f"{folder.name}/home", f"{folder.name}/state", self.harness, with_thread=True)
        self.entries: dict[str, str] = {}

    def delete(self, *threads: str, **more: object) -> dict[str, str]:
        """What became of each thread: "trashed", why it was spared, or the message of its failure."""
        wanted = {self.entries.setdefault(thread, key()): thread for thread in threads}
        reply = self.home.call(trash.delete_many, threads=wanted, beforeMs=TIME_MS, **more)
        outcomes = {**self.outcomes(reply), **reply["spared"]}
        return {wanted[entry]: outcome for entry, outcome in outcomes.items()}

    def restore(self, *threads: str) -> dict[str, str]:
        wanted = {self.entries[thread]: thread for thread in threads}
        reply = self.home.call(trash.restore_many, entries=list(wanted))
        return {wanted[entry]: outcome for entry, outcome in self.outcomes(reply).items()}

    def outcomes(self, reply: Json) -> dict[str, str]:
        failures = {entry: failure["code"] for entry, failure in reply["failures"].items()}
        return {**{entry["id"]: entry["state"] for entry in reply["entries"]}, **failures}

    def pin(self, thread: str) -> None:
        self.home.call(marks.change, id=thread, changes={"pinned": True})

    def assert_only_bystander_went(self, outcome: str, **more: object) -> None:
        self.assertEqual(self.delete(THREAD, BYSTANDER, **more), {THREAD: outcome, BYSTANDER: "trashed"})
        self.assertEqual(self.home.parcels(), [self.entries[BYSTANDER]])
        self.assertEqual(self.restore(BYSTANDER), {BYSTANDER: "restored"})

    @contextmanager
    def just_before_leaving(self, interfere: Callable[[], object]) -> Iterator[None]:
        take_out = parcels.take_out_together

        def late(*args: Any) -> object:
            interfere()
            return take_out(*args)

        with patch.object(parcels, "take_out_together", late):
            yield


class ClaudeBatches(BatchCase):
    def open_in_claude(self) -> None:
        env = {"CLAUDE_CONFIG_DIR": self.home.store.path, "HOME": self.home.path}
        argv = ["claude", "-c", "echo open; read -r _", "--resume", THREAD]
        opened = subprocess.Popen(argv, executable="sh", env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(opened.communicate)
        opened.stdout.readline()

    def add_turn(self) -> None:
        self.home.put(f"projects/-w-app/{THREAD}.jsonl", NEW_TURN)

    def test_what_cannot_be_held_at_once_is_left_for_the_next_request_and_a_repeat_changes_nothing(self) -> None:
        for thread in OTHERS:
            self.home.put(f"projects/-w-app/{thread}.jsonl", as_lines(user("a", None, "hello")))
        whole = self.home.snapshot()
        with patch.object(holding, "MAX_DESCRIPTORS", 6 * 18):
            for _ in range(2):
                self.assertEqual(self.delete(*OTHERS), dict.fromkeys(OTHERS[:18], "trashed"))
            self.assertEqual(self.delete(*OTHERS[18:]), dict.fromkeys(OTHERS[18:], "trashed"))
            for _ in range(2):
                self.assertEqual(self.restore(*OTHERS), dict.fromkeys(OTHERS[:18], "restored"))
            self.restore(*OTHERS[18:])
        self.assertEqual((self.home.snapshot(), self.home.parcels()), (whole, []))
        log = self.home.run(lambda: ledger.query("SELECT action FROM events WHERE thread = ?", OTHERS[0]))
        self.assertEqual([row[0] for row in log], ["delete", "restore"])

    def test_an_entry_is_what_a_delete_of_one_thread_makes(self) -> None:
        self.home.put("history.jsonl", as_lines({"sessionId": THREAD}))
        self.home.put(f"projects/-w-app/{THREAD}.jsonl", as_lines({"type": "system", "slug": "a-plan"}))
        self.home.put("projects/-w-app/agent-old.jsonl", as_lines(user("s", None, "look", sessionId=THREAD)))
        self.home.put("plans/a-plan.md", b"plan")
        alone = {thread: self.home.call(trash.preview, id=thread) for thread in (THREAD, BYSTANDER)}
        self.assertEqual([len(alone[THREAD][part]) for part in ("files", "subagents", "remains")], [5, 1, 1])
        self.assertEqual(self.home.call(trash.preview_many, ids=list(alone))["previews"], alone)
        self.delete(THREAD, BYSTANDER)
        self.assertEqual(list(self.home.snapshot()), [f"{self.home.store.path}/history.jsonl"])

    def test_a_thread_that_has_become_recent_stays(self) -> None:
        self.add_turn()
        self.assert_only_bystander_went("recent")

    def test_so_does_one_that_is_written_by_a_harness_which_has_ended_again(self) -> None:
        with self.just_before_leaving(self.add_turn):
            self.assert_only_bystander_went("recent")
        self.assertTrue(
            self.home.snapshot()[f"{self.home.store.path}/projects/-w-app/{THREAD}.jsonl"].endswith(NEW_TURN)
        )

    def test_a_thread_that_is_pinned_at_the_last_moment_stays(self) -> None:
        with self.just_before_leaving(lambda: self.pin(THREAD)):
            self.assert_only_bystander_went("pinned")

    def test_nothing_goes_while_the_pins_cannot_be_read(self) -> None:
        self.pin(THREAD)
        whole = self.home.snapshot()
        with open(f"{self.home.state}/marks/names.json", "w") as names:
            names.write("{")
        self.assertRaisesRegex(Refusal, "damaged", self.delete, THREAD, BYSTANDER)
        self.assertEqual((self.home.snapshot(), self.home.look()), (whole, ("saved", [])))

    def test_a_writer_is_refused_whatever_is_assumed(self) -> None:
        self.open_in_claude()
        self.assert_only_bystander_went("held", assumeStopped=True)

    def test_a_harness_that_opens_a_thread_just_before_it_leaves_gets_it_back(self) -> None:
        whole = self.home.snapshot()
        with self.just_before_leaving(self.open_in_claude):
            self.assert_only_bystander_went("held")
        self.assertEqual(self.home.snapshot(), whole)

    def test_a_lease_is_respected_and_the_batch_holds_its_own(self) -> None:
        def take(thread: str) -> object:
            lease = Lease(Place(), self.home.key, thread)
            self.addCleanup(lease.unlock)
            return lease.take(Owner("move", key(), "other"))

        self.assertIsNone(self.home.run(lambda: take(THREAD)))
        with self.just_before_leaving(lambda: self.assertEqual(take(BYSTANDER).state, "ending")):
            self.assert_only_bystander_went("held")

    def test_a_doubt_is_refused_unless_it_is_overridden_which_is_logged(self) -> None:
        os.makedirs(f"{self.home.state}/run/leases")
        with open(f"{self.home.state}/run/leases/{self.home.key}-{THREAD}", "w") as lease:
            lease.write("damaged")
        self.assertEqual(self.delete(THREAD), {THREAD: "unknown_state"})
        self.assertEqual(self.delete(THREAD, assumeStopped=True), {THREAD: "trashed"})
        log = self.home.run(lambda: ledger.query("SELECT action FROM events"))
        self.assertEqual([row[0] for row in log], ["assume_stopped", "delete"])

    def test_a_thread_whose_files_do_not_all_move_is_put_back(self) -> None:
        whole = self.home.snapshot()
        os.chmod(f"{self.home.store.path}/file-history", 0o500)
        self.assert_only_bystander_went("failed")
        os.chmod(f"{self.home.store.path}/file-history", 0o700)
        self.assertEqual((self.home.snapshot(), self.home.state_of_thread()), (whole, "saved"))

    def test_a_restore_overwrites_nothing(self) -> None:
        self.delete(THREAD, BYSTANDER)
        path = self.home.put(f"file-history/{THREAD}/empty@v1", b"new")
        self.assertEqual(self.restore(THREAD, BYSTANDER), {THREAD: "occupied", BYSTANDER: "restored"})
        self.assertEqual((self.home.snapshot()[path], self.home.parcels()), (b"new", [self.entries[THREAD]]))


class CodexBatches(BatchCase):
    harness = "codex"

    def test_its_rows_and_its_subagents_go_along(self) -> None:
        whole, alone = self.home.snapshot(), self.home.call(trash.preview)
        self.assertEqual((len(alone["rows"]), alone["subagents"]), (3, [CHILD]))
        self.assertEqual(self.home.call(trash.preview_many, ids=[THREAD])["previews"], {THREAD: alone})
        self.delete(THREAD, BYSTANDER)
        self.assertEqual([rows for tables in self.home.snapshot().values() for rows in tables.values()], [set()] * 3)
        self.restore(THREAD, BYSTANDER)
        self.assertEqual(self.home.snapshot(), whole)

    def test_a_pinned_subagent_keeps_its_parent(self) -> None:
        self.pin(CHILD)
        self.assert_only_bystander_went("pinned")

    def test_a_thread_that_a_fork_reads_goes_only_once_the_fork_has(self) -> None:
        fork = OTHERS[0]
        base = {"thread_id": THREAD, "end_byte_offset": 1}
        lines = as_lines(header(fork, history_base=base), event("user_message", message="hello"))
        path = self.home.put(f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{fork}.jsonl", lines)
        os.utime(path, (1, 1))
        self.assertEqual(self.delete(THREAD, fork), {THREAD: "has_dependants", fork: "trashed"})
        self.assertEqual(self.delete(THREAD), {THREAD: "trashed"})
