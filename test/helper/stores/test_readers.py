from __future__ import annotations

import json
import random
import tempfile
import unittest
from io import BytesIO
from typing import Any
from unittest.mock import patch

from mooring_helper.base.errors import Refusal
from mooring_helper.stores import jsonl, values
from mooring_helper.stores.transcript import Cursor, Restart
from store_fixtures import TIME, TIME_MS, StoreCase, as_lines, assistant, event, header, said, user, uuid

ODD_VALUES: list[Any] = [None, True, -1, 1e308, 10**30, float("nan"), "", "\ud800", "x" * 5000, [], [[]], [None], {}]


def random_text(rng: random.Random) -> str:
    return "".join(rng.choices('ab"\\\n{}é日😀', k=rng.choice([0, 3, 40, 300])))


def spoil(rng: random.Random, value: Any) -> Any:
    """The same document with some values of the wrong type."""
    if rng.random() < 0.08:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: spoil(rng, item) for key, item in value.items()}
    return [spoil(rng, item) for item in value] if isinstance(value, list) else value


def garble(rng: random.Random, data: bytes) -> bytes:
    for _ in range(rng.randrange(3)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + bytes(rng.choices(range(256), k=rng.randrange(9))) + data[at + rng.randrange(60) :]
    return data


class Lines(unittest.TestCase):
    def test_a_long_line_keeps_its_shape_and_the_start_of_each_string(self) -> None:
        rng = random.Random(1)
        for _ in range(1500):
            record = {"a": random_text(rng), "b": [random_text(rng), 5], "z": "end"}
            line = json.dumps(record, ensure_ascii=rng.random() < 0.5).encode() + b"\n"
            with patch.multiple(jsonl, MAX_LINE=rng.randrange(16, 60), MAX_STRING=rng.randrange(20, 50)):
                (got, end), following = jsonl.records(BytesIO(line + b'{"n":1}\n'))
            self.assertEqual((end, following[0], got["b"][1], got["z"]), (len(line), {"n": 1}, 5, "end"))
            for cut, whole in ((got["a"], record["a"]), (got["b"][0], record["b"][0])):
                if cut != whole:
                    self.assertTrue(cut.endswith(" […]") and whole.startswith(cut[:-5]), (cut, whole))

    def test_a_mark_line_ends_and_junk_hide_no_record(self) -> None:
        data = b'\xef\xbb\xbf{"n":1}\r\n\r\n[1]\n\xff\x00\n' + b"[" * 100_000 + b'\n{"n":2}'
        self.assertEqual([record for record, _ in jsonl.records(BytesIO(data))], [{"n": 1}, {"n": 2}])

    def test_a_line_that_is_half_written_is_left_for_the_next_reading(self) -> None:
        self.assertEqual(list(jsonl.lines(BytesIO(b'{"n":1}\n{"n":'))), [(b'{"n":1}\n', 8)])

    def test_a_bookmark_survives_growth_but_no_rewrite(self) -> None:
        with tempfile.TemporaryFile(buffering=0) as file:
            file.write(b"one\n")
            mark = jsonl.bookmark(file, 4)
            file.write(b"two\n")
            self.assertEqual(jsonl.reopen(file, mark), 4)
            file.seek(0)
            file.write(b"ONE\n")
            self.assertEqual([jsonl.reopen(file, one) for one in (mark, {"at": 99}, {"at": "4"}, None)], [0] * 4)

    def test_times_are_read_in_each_spelling(self) -> None:
        for spelling in (TIME, TIME_MS, "2026-01-02T03:04:05.678999999Z", "2026-01-02 04:04:05.678+01:00"):
            self.assertEqual(values.time_ms(spelling), TIME_MS)
        self.assertEqual({values.time_ms(odd) for odd in [*ODD_VALUES[2:], "2026-13-45T00:00:00Z"]}, {None})


class ClaudeTranscripts(StoreCase):
    harness = "claude"
    path = f"projects/-w-app/{uuid(1)}.jsonl"
    records = [
        {"type": "ai-title", "aiTitle": "title"},
        user("a", None, [{"type": "text", "text": "first"}], forkedFrom={"sessionId": "x"}),
        assistant("b", "a", {"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": "/f"}}),
        user("c", "b", [{"type": "tool_result", "tool_use_id": "t", "content": [{"text": "done"}]}]),
        {"type": "attachment", "uuid": "d", "parentUuid": "c", "attachment": {"type": "queued_command", "prompt": "q"}},
        assistant("e", "d", "reply"),
        {"type": "cost-state", "startTime": 5, "modelUsage": {"m": {"costUSD": 1.5}}},
        {"type": "last-prompt", "lastPrompt": "first", "leafUuid": "e"},
    ]

    def test_no_bytes_and_no_values_make_a_reader_fail(self) -> None:
        rng = random.Random(2)
        for _ in range(400):
            self.put(self.path, garble(rng, as_lines(*(spoil(rng, record) for record in self.records))))
            summary = self.summary(uuid(1))
            self.assertLessEqual(len(summary.title or ""), values.MAX_TITLE)
            try:
                items = self.read(uuid(1))
            except Refusal:
                continue
            self.assertIsInstance(items[-1], Cursor)
            self.assertTrue(all(isinstance(text, str) for text in said(items)))
            json.dumps([summary, items], allow_nan=False)

    def test_reading_in_pieces_split_anywhere_gives_each_entry_once(self) -> None:
        data, rng = as_lines(*self.records), random.Random(3)
        self.put(self.path, data)
        whole = said(self.read(uuid(1)))
        self.assertGreaterEqual(len(whole), 4)
        for _ in range(100):
            cuts = [0, *sorted(rng.sample(range(len(data)), 4)), len(data)]
            reading: Any = None
            seen: list[str] = []
            for start, end in zip(cuts, cuts[1:]):
                self.put(self.path, data[start:end], "ab" if reading else "wb")
                reading = self.read(uuid(1), reading)
                if any(isinstance(item, Restart) for item in reading):
                    self.assertEqual(seen, [])
                seen += said(reading)
            self.assertEqual(seen, whole)


class CodexTranscripts(ClaudeTranscripts):
    harness = "codex"
    path = f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{uuid(1)}.jsonl"
    records = [
        header(uuid(1), git={"branch": "main"}, forked_from_id="x"),
        {"type": "turn_context", "payload": {"model": "m", "cwd": "/w", "turn_id": "t"}},
        event("item_completed", item={"type": "UserMessage", "content": [{"text": "first"}]}),
        {"type": "response_item", "payload": {"type": "function_call", "name": "sh", "arguments": "{}"}},
        {"type": "response_item", "payload": {"type": "function_call_output", "output": "done"}},
        {"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": [{"text": "reply"}]}},
        event("token_count", info={"total_token_usage": {"total_tokens": 9}, "last_token_usage": {"input_tokens": 9}}),
        {"type": "token_usage_record", "payload": {"response_id": "r", "usage": {"input_tokens": 9}}},
    ]
