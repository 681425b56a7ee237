import os

from mooring_helper.stores.transcript import Origin
from store_case import WHEN, A, B, StoreCase

PROJECT = ".qwen/projects/-w"
CHAT = f"{PROJECT}/chats/{A}.jsonl"
PROGRAM = ["node", "--expose-gc", "/lib/node_modules/@qwen-code/qwen-code/cli.js"]


def record(key, parent, kind="user", **more):
    return {"uuid": key, "parentUuid": parent, "sessionId": A, "timestamp": WHEN, "type": kind, "cwd": "/w", **more}


def speech(text, parent, kind="user", *parts, **more):
    return record(text[:9], parent, kind, message={"parts": [{"text": text}, *parts]}, **more)


def request(key, parent, **counts):
    event = {"event.name": "qwen-code.api_response", **{f"{kind}_token_count": n for kind, n in counts.items()}}
    return record(key, parent, "system", subtype="ui_telemetry", systemPayload={"uiEvent": event})


class QwenStore(StoreCase):
    harness = "qwen"

    def test_reading_follows_a_rewind_and_leaves_out_what_qwen_says_in_the_users_name(self):
        attached = ({"text": "\n--- Content from referenced files ---"}, {"text": "the file"})
        self.append(CHAT, speech("one", None, "user", *attached, forkedFrom={"sessionId": B}))
        self.append(CHAT, speech("1", "one", "assistant", {"text": "hm", "thought": True}), speech("two", "1"))
        self.assertEqual((self.read_on(), self.items[0]), (["one", "1", "two"], Origin(B)))
        self.append(CHAT, record("back", "1", "system", subtype="rewind"), speech("ping", "back", subtype="cron"))
        self.append(CHAT, speech("three", "ping"))
        self.assertEqual(self.read_on(), ["RESTART", "one", "1", "three"])

    def test_every_request_counts_once(self):
        usage = {"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5}}
        self.append(CHAT, speech("one", None), request("a", "one", input=10, output=5, thoughts=2, total=15))
        self.append(CHAT, speech("1", "a", "assistant", **usage), speech("no event", "1", "assistant", **usage))
        self.append(CHAT, request("summary", "no event", input=30, cached_content=9, output=5, thoughts=2, total=37))
        self.append(
            f"{PROJECT}/subagents/{A}/agent-x.jsonl", speech("sub", None, "assistant", isSidechain=True, **usage)
        )
        self.read_on()
        self.assertEqual([spend[3:6] for spend in self.spends], [(10, 5, 0), (10, 5, 0), (21, 7, 9)])
        self.cursor = None
        self.assertEqual((self.read_on(f"{A}.x"), self.spends), (["sub"], []))

    def test_a_name_outranks_the_prompt_and_an_archived_thread_says_so(self):
        path = self.append(CHAT, speech("one", None))
        self.assertEqual((self.summary().title, self.summary().archived), ("one", False))
        self.append(CHAT, record("t", "one", "system", subtype="custom_title", systemPayload={"customTitle": "Named"}))
        os.renames(path, f"{self.home}/{PROJECT}/chats/archive/{A}.jsonl")
        self.assertEqual((self.summary().title, self.summary().archived), ("Named", True))

    def test_a_thread_that_cd_has_taken_elsewhere_has_that_directory(self):
        self.append(f".qwen/projects/-new-place/chats/{A}.jsonl", speech("one", None))
        self.append(f".qwen/projects/-new-place/chats/{A}.runtime.json", {"work_dir": "/new place"})
        self.assertEqual(self.summary().directory, "/new place")

    def test_a_first_record_of_any_length_is_listed_and_moved(self):
        self.append(CHAT, speech("look", None, "user", {"inlineData": {"data": "x" * (3 << 20)}}))
        self.assertEqual(self.move_to(self.folder(), '/é😀 "x"'), [f".qwen/projects/------x-/chats/{A}.jsonl"])
        self.assertEqual((self.summary().title, self.summary().directory), ("look", '/é😀 "x"'))

    def test_a_subagent_goes_only_with_its_parent(self):
        self.append(CHAT, speech("one", None))
        self.append(f"{PROJECT}/subagents/{A}/agent-x.jsonl", speech("sub", None))
        self.assertEqual((self.summary(f"{A}.x").kind, self.summary(f"{A}.x").parent), ("subagent", A))
        self.assertEqual(self.store.footprint(A).threads, [A, f"{A}.x"])
        self.assert_refused("unsupported", self.store.footprint, f"{A}.x")

    def test_the_registry_outranks_the_command_line_unless_an_earlier_process_left_it(self):
        process = self.process([*PROGRAM, "--resume", A])
        self.assertEqual(self.writers(process), [(A, 100, "argv")])
        path = self.append(".qwen/sessions/100.json", {"procStart": "boot:91", "sessionId": B, "kind": "tui"})
        self.assertEqual(self.writers(process), [(A, 100, "argv")])
        os.unlink(path)
        self.append(path, {"procStart": f"boot:{process.start_ticks}", "sessionId": B, "kind": "tui"})
        self.assertEqual(self.evidence(process).doubts, [])
        self.assertEqual(self.writers(process), [(B, 100, "harness")])

    def test_a_process_that_names_no_thread_is_a_doubt(self):
        for args, directory in ((["-c", "hello"], "/w"), (["--resume", A, "--fork-session"], "/w"), (["serve"], None)):
            writers, doubts = self.evidence(self.process([*PROGRAM, *args]))
            self.assertEqual((writers, [doubt.directory for doubt in doubts]), ([], [directory]))
