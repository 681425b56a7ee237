"""The stores of the other harnesses as earlier versions, editors and crashes leave them."""

import json
import os
import sqlite3

from mooring_helper.stores.opencode import conversation as opencode
from mooring_helper.stores.transcript import Damage, Name, Spend
from store_fixtures import TIME, StoreCase, as_lines, event, header, said, uuid

ONE, TWO = uuid(1), uuid(2)
PICTURE = "A" * 2_000_000
TORN = b'{"type":"message","nested":{"a":1},"text":"cut sh'


class Case(StoreCase):
    def warnings(self):
        found = []
        self.store.scan(found)
        return found

    def requests(self):
        found = {}
        for thread in self.store.scan([]):
            for spend in self.items(Spend, thread):
                found[spend.key] = max(spend.input, found.get(spend.key, 0))
        return sorted(found.values())

    def items(self, kind, thread=ONE):
        return [item for item in self.read(thread) if isinstance(item, kind)]


class EveryLog:
    """`start(thread)` gives a thread's file, with its header, and `prompt(text, **more)` a record for it."""

    def test_a_record_glued_to_a_torn_one_is_read_and_the_tear_is_named(self):
        path = self.start(ONE)
        at = os.path.getsize(path)
        self.put(path, TORN + as_lines(self.prompt("glued")), "ab")
        self.assertEqual((said(self.read(ONE)), self.items(Damage)), (["glued"], [Damage(f"byte {at}")]))
        self.assertEqual(self.summary(ONE).title, "glued")

    def test_a_first_prompt_larger_than_the_window_and_with_no_id_is_the_title(self):
        self.put(self.start(ONE), as_lines({**self.prompt("Look at this"), "picture": PICTURE}), "ab")
        summary = self.summary(ONE)
        self.assertEqual((summary.title, summary.directory, summary.empty), ("Look at this", "/w/app", False))
        self.assertEqual(said(self.read(ONE)), ["Look at this"])

    def test_a_folder_that_is_a_link_to_its_sibling_adds_nothing(self):
        path = self.start(ONE)
        self.put(path, as_lines(self.prompt("one")), "ab")
        before = self.store.footprint(ONE).paths
        folder = path.rsplit("/", self.depth)[0]
        os.symlink(folder, os.path.join(os.path.dirname(folder), "0"))
        self.assertEqual((self.warnings(), list(self.store.scan([]))), ([], [ONE]))
        self.assertEqual(self.store.footprint(ONE).paths, before)

    def test_a_log_that_is_left_out_is_named(self):
        self.put(self.stray, b'{"some":"thing"}\n')
        (warning,) = self.warnings()
        self.assertIn(self.stray.replace("/updates.jsonl", ""), warning)

    def assert_typed(self, written, typed):
        self.put(self.start(ONE), as_lines(self.prompt(written)), "ab")
        self.assertEqual((self.summary(ONE).title, said(self.read(ONE))), (typed, [typed]))


def tokens(total, last=None):
    info = {"total_token_usage": {"input_tokens": total, "total_tokens": total}}
    return event("token_count", info={**info, "last_token_usage": last and {"input_tokens": last}})


class Codex(EveryLog, Case):
    harness, depth, stray = "codex", 1, "sessions/rollout-2025-04-20-early.json"

    def start(self, thread, first=None):
        path = f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{thread}.jsonl"
        return self.put(path, as_lines(first or header(thread)))

    def prompt(self, text):
        return event("user_message", message=text)

    def test_an_editors_sections_are_not_the_prompt(self):
        self.assert_typed("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nGo\n", "Go")
        self.assert_typed("# Files mentioned by the user:\n\n## a: /a\n\n## My request:\nGo", "Go")
        self.assert_typed("# A heading of mine", "# A heading of mine")

    def test_context_of_plugins_goals_and_front_ends_is_not_the_prompt(self):
        self.assert_typed("<recommended_plugins>a</recommended_plugins>\nGo", "Go")
        self.assert_typed('<codex_internal_context source="goal">a</codex_internal_context>Go', "Go")
        self.assert_typed("<system_instruction>a</system_instruction>\n\nGo", "Go")

    def test_an_early_rollout_is_read(self):
        def message(role, text):
            return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

        records = [{"record_type": "state"}, message("user", "<user_instructions>Be brief</user_instructions>")]
        records += [message("user", "<environment_context>\nCurrent working directory: /w/old\n</environment_context>")]
        records += [message("user", "List it"), {"type": "function_call", "name": "shell", "arguments": "ls"}]
        path = self.start(ONE, {"id": ONE, "timestamp": TIME, "git": {"branch": "main"}})
        self.put(path, as_lines(*records, message("assistant", "Done")), "ab")
        summary = self.summary(ONE)
        self.assertEqual((*summary[:3], summary.empty, summary.damage), ("List it", "/w/old", "main", False, None))
        self.assertEqual(said(self.read(ONE)), ["List it", "ls", "Done"])

    def test_forks_and_subagents_that_repeat_their_sources_counts_add_only_their_own(self):
        shared = [self.prompt("one"), tokens(100, 100), tokens(100, 100), tokens(300, 200)]
        spawned = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": TWO}}}}
        own = [self.prompt("two"), tokens(340, 40)]
        threads = [
            (ONE, {}, shared),
            (TWO, {"forked_from_id": ONE}, shared + own),
            (uuid(3), {"forked_from_id": ONE}, [header(ONE), *shared, self.prompt("other"), tokens(340, 40)]),
            (uuid(4), spawned, [*shared, *own, tokens(345, 5)]),
            (uuid(5), {}, shared[:2]),
        ]
        for thread, more, records in threads:
            self.put(self.start(thread, header(thread, **more)), as_lines(*records), "ab")
        self.assertEqual(self.requests(), [5, 40, 40, 100, 100, 200])

    def test_a_request_counts_with_only_a_running_total_or_with_a_gateways_one_id(self):
        self.put(self.start(ONE), as_lines(tokens(100), tokens(130)), "ab")
        records = [{"response_id": "same", "usage": {"input_tokens": count}} for count in (7, 8)]
        self.put(self.start(TWO), as_lines(*({"type": "token_usage_record", "payload": one} for one in records)), "ab")
        self.assertEqual(self.requests(), [7, 8, 30, 100])


class Gemini(EveryLog, Case):
    harness, depth, stray = "gemini", 2, "tmp/app/chats/renamed.jsonl"

    def start(self, thread):
        self.put("tmp/app/.project_root", b"/w/app")
        return self.put(f"tmp/app/chats/session-2026-{thread[:8]}.jsonl", as_lines({"sessionId": thread}))

    def prompt(self, text):
        return {"type": "user", "content": text, "timestamp": TIME}

    def test_context_is_not_the_prompt_and_a_path_is_no_command(self):
        self.assert_typed("<hook_context>a hook's</hook_context>\nGo", "Go")
        self.assert_typed("Read @a\n--- Content from referenced files ---\nof a", "Read @a")
        self.assert_typed("/etc/hosts is wrong", "/etc/hosts is wrong")


class Pi(EveryLog, Case):
    harness, depth, stray = "pi", 1, "--w-app--/notes.jsonl"

    def start(self, thread):
        first = {"type": "session", "version": 3, "id": thread, "cwd": "/w/app"}
        return self.put(f"--w-app--/2026-01-02T03-04-05-678Z_{thread}.jsonl", as_lines(first))

    def prompt(self, text):
        return {"type": "message", "message": {"role": "user", "content": text}}

    def test_attached_files_and_a_skills_text_are_not_the_prompt(self):
        self.assert_typed('<file name="/a">\nof a\n</file>\n<file name="/b"></file>\nGo', "Go")
        self.assert_typed('<skill name="tidy" location="/s">\nsteps\n</skill>\n\nthe shed', "/skill:tidy the shed")

    def test_a_shell_command_that_was_typed_is_a_prompt(self):
        typed = {"type": "message", "message": {"role": "bashExecution", "command": "make", "output": "done"}}
        self.put(self.start(ONE), as_lines(typed), "ab")
        self.assertEqual(said(self.read(ONE)), ["!make"])

    def test_a_reading_gives_the_name(self):
        self.put(self.start(ONE), as_lines({"type": "session_info", "id": "a", "name": "Named"}), "ab")
        self.assertEqual(self.items(Name), [Name("Named")])


class Grok(EveryLog, Case):
    harness, depth, stray = "grok", 2, f"sessions/%2Fw/{TWO}/updates.jsonl"

    def start(self, thread):
        self.put(f"sessions/%2Fw%2Fapp/{thread}/summary.json", b'{"info":{}}')
        return self.put(f"sessions/%2Fw%2Fapp/{thread}/updates.jsonl", b"")

    def prompt(self, text):
        return {"params": {"update": {"sessionUpdate": "user_message_chunk", "content": {"text": text}}}}

    def test_context_is_not_the_prompt(self):
        self.assert_typed("<user_info>a</user_info>\n<user_query>\nGo\n</user_query>", "Go")
        self.put(self.start(ONE), as_lines(self.prompt("<system-reminder>a</system-reminder>"), self.prompt("Go")))
        self.assertEqual((self.summary(ONE).title, said(self.read(ONE))), ("Go", ["Go"]))

    def test_turns_with_no_id_each_count_on_the_day_of_their_record(self):
        path = self.start(ONE)
        for count in (5, 6):
            update = {"sessionUpdate": "turn_completed", "usage": {"inputTokens": count}}
            self.put(path, as_lines({"params": {"update": update}, "timestamp": 1_700_000_000}), "ab")
        self.assertEqual((self.requests(), self.items(Spend)[0].at_ms), ([5, 6], 1_700_000_000_000))


class Copilot(EveryLog, Case):
    harness, depth, stray = "copilot", 1, f"session-state/{TWO}.jsonl"

    def start(self, thread):
        self.put(f"session-state/{thread}/workspace.yaml", f"id: {thread}\ncwd: /w/app\n".encode())
        return self.put(f"session-state/{thread}/events.jsonl", b"")

    def prompt(self, text):
        return {"type": "user.message", "data": {"content": text}}

    def test_a_skills_text_is_neither_a_prompt_nor_the_title(self):
        marked = {"type": "user.message", "data": {"content": "steps", "source": "skill-tidy"}}
        unmarked = self.prompt('<skill-context name="tidy">steps</skill-context>')
        self.put(self.start(ONE), as_lines(marked, unmarked, self.prompt("Go")))
        self.assertEqual((self.summary(ONE).title, said(self.read(ONE))), ("Go", ["Go"]))

    def test_totals_at_exit_count_once_whether_a_resume_starts_them_afresh_or_not(self):
        def visit(own, replies, requests, total):
            metrics = {"m": {"requests": {"count": requests}, "usage": {"inputTokens": total}}}
            ending = {"id": own, "type": "session.shutdown", "data": {"modelMetrics": metrics}}
            return as_lines(*[{"type": "assistant.message"}] * replies, ending)

        self.put(self.start(ONE), visit("a", 1, 1, 10) + visit("b", 2, 2, 20), "ab")
        self.put(self.start(TWO), visit("c", 1, 1, 100) + visit("d", 2, 3, 300), "ab")
        itemised = {"id": "e", "type": "session.usage_record", "data": {"usage": {"inputTokens": 7}}}
        self.put(self.start(uuid(3)), as_lines(itemised) + visit("f", 1, 1, 7), "ab")
        self.assertEqual(self.requests(), [7, 10, 20, 300])


class OpenCode(Case):
    harness = "opencode"

    def test_every_step_of_a_message_counts_and_a_part_that_cannot_be_read_is_named(self):
        database = sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        database.executescript(
            "CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data)"
        )
        steps = [json.dumps({"type": "step-finish", "tokens": {"input": count}}) for count in (5, 5, 9)]
        database.execute("INSERT INTO message VALUES ('m', 's', 1, ?)", ['{"role":"assistant","tokens":{"input":9}}'])
        database.executemany("INSERT INTO part VALUES (?, 'm', ?)", enumerate([*steps, '{"type":"te']))
        *spends, damage = opencode.items(database, "s")
        self.assertEqual(list({spend.key: spend.input for spend in spends}.values()), [5, 5, 9])
        self.assertEqual(damage, Damage("message m"))


class Qwen(EveryLog, Case):
    harness, depth, stray = "qwen", 2, "projects/-w-app/chats/early.jsonl"

    def start(self, thread):
        first = {"uuid": "a", "sessionId": thread, "type": "system", "cwd": "/w/app"}
        return self.put(f"projects/-w-app/chats/{thread}.jsonl", as_lines(first))

    def prompt(self, text):
        return {"type": "user", "message": {"parts": [{"text": text}]}}

    def test_a_reminder_is_not_the_prompt(self):
        self.assert_typed("<system-reminder>The editor has a.py open</system-reminder>\nGo", "Go")
