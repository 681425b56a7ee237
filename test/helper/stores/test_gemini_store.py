import json
import os
import time
from hashlib import sha256

from store_case import WHEN, A, B, StoreCase

CHATS = ".gemini/tmp/w/chats"
MAIN = f"{CHATS}/session-2026-01-02T03-04-aaaaaaaa.jsonl"
DAY_MS = 86_400_000


def header(thread=A):
    return {"sessionId": thread, "projectHash": "0", "startTime": WHEN, "lastUpdated": WHEN}


def user(key, text=None):
    return {"id": key, "timestamp": WHEN, "type": "user", "content": [{"text": text or key}]}


def reply(key, **more):
    return {"id": key, "timestamp": WHEN, "type": "gemini", "content": key, **more}


class GeminiStore(StoreCase):
    harness = "gemini"

    def setUp(self):
        super().setUp()
        self.append(".gemini/tmp/w/.project_root", "/w")
        self.path = self.append(MAIN, header(), user("context", "<session_context>"), user("one"), reply("1"))

    def test_the_title_is_the_summary_or_else_the_first_real_prompt(self):
        self.assertEqual(self.summary()[:2], ("one", "/w"))
        self.append(MAIN, {"$set": {"summary": "Named"}})
        self.assertEqual(self.summary().title, "Named")

    def test_an_imported_copy_is_a_runs_thread_only_once_it_is_loaded(self):
        copy = f"{CHATS}/session-1767323045000-{B[:8]}.jsonl"
        self.append(copy, header(B), {"id": "import-1767323045000", "type": "info"}, user("one"), reply("1"))
        self.assertEqual(self.store.made_since("/w", 0), [A])
        self.append(copy, {"$set": {"sessionId": B}})
        self.assertEqual(self.store.made_since("/w", 0), [A, B])

    def test_reading_follows_rewinds_removals_and_replacements(self):
        self.assertEqual(self.read_on(), ["one", "1"])
        self.append(MAIN, user("two"), reply("2"), {"$patch": {"updates": [{"id": "1", "content": "masked"}]}})
        self.assertEqual(self.read_on(), ["two", "2"])
        result = [{"functionResponse": {"response": {"output": "done"}}}]
        self.append(MAIN, reply("2", toolCalls=[{"id": "c", "name": "x", "status": "success", "result": result}]))
        self.assertEqual(self.read_on(), ["", "done"])
        self.append(MAIN, {"$rewindTo": "two"}, user("three"))
        self.assertEqual(self.read_on(), ["RESTART", "one", "1", "three"])
        self.append(MAIN, {"$patch": {"removeIds": ["1"], "orderIds": ["three", "one"]}})
        self.assertEqual(self.read_on(), ["RESTART", "three", "one"])

    def test_undone_replies_still_count_and_cached_tokens_count_once(self):
        self.append(MAIN, reply("2", tokens={"input": 100, "cached": 60, "output": 5, "thoughts": 2}))
        self.append(MAIN, {"$rewindTo": "2"})
        self.read_on()
        self.assertEqual([spend[3:7] for spend in self.spends], [(40, 7, 60, 0)])

    def test_a_thread_with_the_same_start_of_its_id_is_no_part_of_the_footprint(self):
        self.append(f"{CHATS}/session-2026-01-03T00-00-aaaaaaaa.jsonl", header(A[:-1] + "2"), user("other"))
        self.append(f"{CHATS}/{A}/{B}.jsonl", header(B), user("task"))
        output = self.append(f".gemini/tmp/w/tool-outputs/session-{B}/out", "")
        footprint = self.store.footprint(A)
        self.assertEqual(footprint.threads, [A, B])
        self.assertEqual(footprint.paths, [self.path, f"{self.home}/{CHATS}/{A}", os.path.dirname(output)])
        self.assertEqual((self.summary(B).kind, self.summary(B).parent), ("subagent", A))

    def test_an_empty_twin_hides_nothing_and_is_named_in_a_warning(self):
        twin = self.append(f"{CHATS}/session-2026-02-02T00-00-aaaaaaaa.jsonl", header())
        self.assertEqual((self.summary().file, self.warnings()), (self.path, []))
        os.utime(twin, (0, 0))
        self.assertIn(twin, self.warnings()[0])
        self.assertCountEqual(self.store.footprint(A).paths, [self.path, twin])

    def test_a_legacy_thread_in_a_hashed_folder_is_listed_read_and_freshened(self):
        self.append(".gemini/projects.json", {"projects": {"/old": "old"}})
        document = json.dumps({**header(B), "messages": [user("then"), reply("so")]}, indent=2)
        self.append(f".gemini/tmp/{sha256(b'/old').hexdigest()}/chats/session-2025-01-01T00-00-bbbbbbbb.json", document)
        self.assertEqual(self.summary(B)[:2], ("then", "/old"))
        self.store.freshen(B)
        self.assertGreater(self.summary(B).swept_ms, time.time() * 1000 + 29 * DAY_MS)
        self.assertEqual(self.read_on(B), ["then", "so"])

    def test_freshening_puts_off_the_sweep_once_and_keeps_the_time_of_the_last_message(self):
        self.append(MAIN, '{"id":"torn')
        before = self.summary()
        self.assertEqual(before.swept_ms, before.updated_ms + 30 * DAY_MS)
        self.store.freshen(A)
        self.assertGreater(self.summary().swept_ms, time.time() * 1000 + 29 * DAY_MS)
        self.assertEqual(self.summary().updated_ms, before.updated_ms)
        size = os.path.getsize(self.path)
        self.store.freshen(A)
        self.assertEqual(os.path.getsize(self.path), size)

    def test_no_sweep_is_foreseen_when_retention_is_off(self):
        self.append(".gemini/settings.json", {"general": {"sessionRetention": {"enabled": False}}})
        self.assertIsNone(self.summary().swept_ms)

    def test_the_relaunched_process_is_the_writer_and_another_store_does_not_count(self):
        launcher = self.process(["node", "/bin/gemini", "--resume", A])
        real = self.process(["node", "--max-old-space-size=9", "/bin/gemini", "--resume", A], pid=101, parent=100)
        elsewhere = self.process(["node", "/bin/gemini", "--resume", A], pid=102, GEMINI_CLI_HOME="/other")
        latest = self.process(["node", "/bin/gemini", "--resume", "latest"], pid=103)
        self.assertEqual(self.writers(launcher, real, elsewhere, latest), [(A, 101, "argv")])
        self.assertEqual([doubt.directory for doubt in self.evidence(elsewhere, latest).doubts], ["/w"])

    def test_a_move_takes_a_free_project_folder_and_marks_it(self):
        there = self.folder()
        self.append(f"{there}/.gemini/tmp/app/.project_root", "/other/app")
        moved = self.move_to(there, "/srv/App")
        self.assertEqual(moved, [MAIN.replace("/w/", "/app-1/"), ".gemini/tmp/app-1/.project_root"])
        self.assertEqual(self.summary().directory, "/srv/App")

    def test_a_parcel_cannot_name_a_path_outside_the_project(self):
        parcel = self.parcel()._replace(paths=[f"{self.store.path}/tmp/w/../../settings.json"])
        self.assert_refused("refused", self.store.adapt, parcel, A, "/w", self.store.move_needs(A).notes)
