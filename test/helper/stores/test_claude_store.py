from __future__ import annotations

import os
import shutil
import time
from unittest.mock import patch

from mooring_helper.base.documents import Json
from mooring_helper.base.errors import Refusal
from mooring_helper.stores.base import Evidence, Parcel
from mooring_helper.stores.transcript import Bill, Restart, Spend
from mooring_helper.system.processes import read_process, read_table
from store_fixtures import TIME_MS, StoreCase, as_lines, assistant, said, user, uuid

ONE, TWO = uuid(1), uuid(2)
FILE = f"projects/-w-app/{ONE}.jsonl"
FILLER = {"type": "filler", "text": "x" * 200_000}
DAY_MS = 86_400_000


class ClaudeCase(StoreCase):
    harness = "claude"

    def add(self, *records: Json) -> str:
        return self.put(FILE, as_lines(*records), "ab")


class Listing(ClaudeCase):
    def test_each_source_of_a_title_outranks_those_before_it(self) -> None:
        self.add(user("a", None, "<command-name>/clear</command-name>"), user("b", "a", "meta", isMeta=True))
        self.assertEqual((self.summary(ONE).title, self.summary(ONE).empty), ("/clear", True))
        self.add(user("c", "b", "the  first\nprompt"), FILLER)
        self.assertEqual((self.summary(ONE).title, self.summary(ONE).empty), ("the first prompt", False))
        for kind, field in (("summary", "summary"), ("last-prompt", "lastPrompt"), ("ai-title", "aiTitle")):
            self.add({"type": kind, field: kind})
            self.assertEqual(self.summary(ONE).title, kind)
        before = self.store.scan([])[ONE].stamp
        self.put(f"{FILE[:-6]}/custom-title.json", b'{"customTitle":"beside"}')
        self.assertEqual(self.summary(ONE).title, "beside")
        self.assertNotEqual(self.store.scan([])[ONE].stamp, before)
        self.add({"type": "custom-title", "customTitle": "named"}, {"type": "ai-title", "aiTitle": "later"})
        self.assertEqual(self.summary(ONE).title, "named")

    def test_a_thread_keeps_its_launch_directory_and_is_dated_by_its_last_turn(self) -> None:
        self.add(user("a", None, "x" * 300_000), user("b", "a", "cd", cwd="/w/app/sub", gitBranch="fix"))
        summary = self.summary(ONE)
        self.assertEqual((summary.directory, summary.branch, summary.updated_ms), ("/w/app", "fix", TIME_MS))

    def test_the_sweep_follows_the_setting_and_freshening_puts_it_off(self) -> None:
        os.utime(self.add(user("a", None, "old")), (1000, 1000))
        self.assertEqual(self.summary(ONE).swept_ms, 1_000_000 + 30 * DAY_MS)
        self.put("settings.json", b'{"cleanupPeriodDays":90}')
        self.assertEqual(self.summary(ONE).swept_ms, 1_000_000 + 90 * DAY_MS)
        self.store.freshen(ONE)
        self.assertGreater(self.summary(ONE).swept_ms or 0, time.time() * 1000 + 89 * DAY_MS)


class Reading(ClaudeCase):
    def setUp(self) -> None:
        super().setUp()
        self.add(user("a", None, "one"), assistant("b", "a", "reply"))

    def test_a_rewind_restarts_the_reading_on_the_new_branch_and_its_tokens_still_count(self) -> None:
        self.add(user("c", "b", "undone"), assistant("d", "c", "lost"))
        first = self.read(ONE)
        self.add(user("e", "b", "redone"))
        second = self.read(ONE, first)
        self.assertIsInstance(second[0], Restart)
        self.assertEqual(said(second), ["one", "reply", "redone"])
        self.assertEqual([item.key for item in second if isinstance(item, Spend)], ["msg-b:b", "msg-d:d"])

    def test_after_two_writers_the_branch_is_that_of_the_one_that_left_last(self) -> None:
        self.add(user("c", "b", "left"), user("d", "b", "right"))
        first = self.read(ONE)
        self.add({"type": "last-prompt", "leafUuid": "c"})
        self.assertEqual(said(self.read(ONE, first)), ["one", "reply", "left"])

    def test_the_results_of_parallel_tool_calls_are_all_on_the_branch(self) -> None:
        self.add(
            assistant("c1", "b", {"type": "tool_use", "id": "1", "input": 1}, reply="both"),
            assistant("c2", "c1", {"type": "tool_use", "id": "2", "input": 2}, reply="both"),
            user("r2", "c2", [{"type": "tool_result", "tool_use_id": "2", "content": "second"}]),
            user("r1", "c1", [{"type": "tool_result", "tool_use_id": "1", "content": "first"}]),
            assistant("d", "r1", "done"),
        )
        self.assertEqual(said(self.read(ONE))[2:], ["1", "2", "second", "first", "done"])

    def test_neither_a_compaction_nor_a_lost_line_hides_what_came_before(self) -> None:
        boundary = {"type": "system", "uuid": "c", "parentUuid": None, "logicalParentUuid": "b"}
        self.add(boundary, user("d", "c", "summary", isCompactSummary=True), user("f", "lost", "after"))
        self.assertEqual(said(self.read(ONE)), ["one", "reply", "after"])

    def test_only_the_last_running_total_is_billed(self) -> None:
        for cost in (1.0, 2.5):
            self.add({"type": "cost-state", "startTime": 5, "modelUsage": {"m[1m]": {"costUSD": cost}}})
        self.assertEqual([item for item in self.read(ONE) if isinstance(item, Bill)], [("m", 5, TIME_MS, 2.5)])


class Belongings(ClaudeCase):
    def setUp(self) -> None:
        super().setUp()
        self.add(user("a", None, "one"))
        self.put(f"{FILE[:-6]}/subagents/agent-x.jsonl", as_lines(user("s", None, "child", isSidechain=True)))
        for path in (f"file-history/{ONE}/f", f"file-history/{TWO}/f", "projects/-w-app/memory/notes"):
            self.put(path, b"")

    def test_a_footprint_has_the_subagents_and_nothing_of_the_project(self) -> None:
        self.put("history.jsonl", as_lines({"sessionId": ONE}))
        footprint = self.store.footprint(ONE)
        self.assertEqual(footprint.threads, [ONE, "agent-00000001-x"])
        self.assertEqual(footprint.paths, [f"{self.store.path}/{p}" for p in (FILE, FILE[:-6], f"file-history/{ONE}")])
        self.assertIn("history.jsonl", footprint.remains[0])
        with self.assertRaisesRegex(Refusal, "is a subagent"):
            self.store.footprint(footprint.threads[1])

    def test_an_adapted_thread_lies_in_the_new_store_under_its_new_directory(self) -> None:
        there = self.store_at(f"{self.home}/other")
        os.makedirs(f"{self.home}/parcel/files")
        shutil.copy(f"{self.store.path}/{FILE}", f"{self.home}/parcel/files/0")
        paths = [*self.store.footprint(ONE).paths, f"/x/../../{ONE}", "/etc/passwd", None]
        placed = there.adapt(Parcel(f"{self.home}/parcel", paths, [], []), ONE, "/srv/é😀", {}).paths
        project = f"{there.path}/projects/-srv----"
        wanted = [f"{project}/{ONE}.jsonl", f"{project}/{ONE}", f"{there.path}/file-history/{ONE}", None, None, None]
        self.assertEqual(placed, wanted)
        os.renames(f"{self.home}/parcel/files/0", f"{project}/{ONE}.jsonl")
        self.assertEqual(self.summary(ONE, there).directory, "/srv/é😀")


class Writers(ClaudeCase):
    def register(self, pid: int, thread: str, **more: object) -> str:
        process = read_process(pid)
        entry = {"pid": pid, "sessionId": thread, "procStart": str(process and process.start_ticks), **more}
        return self.put(f"sessions/{pid}.json", as_lines(entry))

    def evidence(self) -> Evidence:
        return self.store.evidence(read_table())

    def test_arguments_count_only_until_the_registry_names_a_thread(self) -> None:
        pid = self.start("claude", "--resume", ONE).pid
        self.assertEqual([(one.thread, one.evidence) for one in self.evidence().writers], [(ONE, "argv")])
        self.register(pid, TWO, status="waiting")
        self.assertEqual([(one.thread, one.activity) for one in self.evidence().writers], [(TWO, "waiting")])

    def test_a_fork_another_store_and_a_subcommand_write_nothing_here(self) -> None:
        self.start("claude", "--resume", ONE, home="/elsewhere")
        self.start("claude", "attach", ONE)
        self.assertEqual(self.evidence(), ([], []))
        self.start("claude", f"--resume={ONE}", "--fork-session", "--session-id", TWO)
        self.assertEqual([one.thread for one in self.evidence().writers], [TWO])

    def test_a_process_that_names_no_thread_casts_doubt_on_its_directory(self) -> None:
        self.start("claude", "--continue")
        self.assertEqual([doubt.directory for doubt in self.evidence().doubts], [self.home])

    def test_the_entry_of_a_killed_process_or_a_reused_pid_is_nothing(self) -> None:
        process = self.start("claude")
        self.register(process.pid, ONE, status="busy")
        self.register(os.getpid(), TWO, procStart="1")
        process.kill()
        process.wait()
        self.assertEqual(self.evidence(), ([], []))

    @patch("mooring_helper.stores.claude.registry._machine_id", lambda: "here")
    def test_an_entry_from_a_place_out_of_sight_is_a_doubt_unless_from_before_this_boot(self) -> None:
        path = self.register(4_000_000, ONE, procStart="5", pidDomain="linux:here:pid:[1]")
        self.assertEqual([doubt.thread for doubt in self.evidence().doubts], [ONE])
        os.utime(path, (1000, 1000))
        self.assertEqual(self.evidence(), ([], []))
        os.utime(self.register(4_000_000, ONE, procStart="5", pidDomain="linux:abc:pid:[1]"), (1000, 1000))
        self.assertEqual([doubt.thread for doubt in self.evidence().doubts], [ONE])

    def test_a_background_job_is_a_writer_for_as_long_as_its_daemon_would_restart_it(self) -> None:
        daemon = self.start("claude", "daemon", "run")
        os.rename(self.register(daemon.pid, ""), f"{self.store.path}/daemon.lock")
        self.put("daemon/roster.json", as_lines({"workers": {"job1": {"sessionId": ONE}}}))
        (writer,) = self.evidence().writers
        self.assertEqual((writer.thread, self.store.stop_command(writer)), (ONE, ["claude", "stop", "job1"]))
        daemon.kill()
        daemon.wait()
        self.assertEqual(self.evidence(), ([], []))
