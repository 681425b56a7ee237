from __future__ import annotations

import json
import os

from mooring_helper.base.documents import Json
from mooring_helper.threads.reading.changes import BATCH_BYTES, TEXT, changes
from store_fixtures import StoreCase, as_lines, assistant, user, uuid

THREAD = uuid(1)
FILE = f"projects/-w-app/{THREAD}.jsonl"
START = [user("a", None, "one"), assistant("b", "a", "two")]


class Changes(StoreCase):
    harness = "claude"
    cursor: str | None = None

    def batches(self) -> list[Json]:
        found = list(changes(self.store, THREAD, self.store.scan([])[THREAD], self.cursor, TEXT))
        self.cursor = found[-1]["cursor"]
        return found

    def sent_after_rewriting(self, *records: Json) -> tuple[bool, list[str]]:
        os.rename(self.put("new", as_lines(*records)), self.put(FILE, b""))
        (batch,) = self.batches()
        return "restart" in batch, [text for _, text, _ in batch.get("passages", [])]

    def test_of_a_store_that_begins_again_only_what_is_new_is_sent_unless_its_start_has_changed(self) -> None:
        self.assertEqual(self.sent_after_rewriting(*START), (True, ["one", "two"]))
        self.assertEqual(self.sent_after_rewriting(*START), (False, []))
        self.assertEqual(self.sent_after_rewriting(*START, user("c", "b", "three")), (False, ["three"]))
        self.assertEqual(self.sent_after_rewriting(*START, user("c", "b", "3")), (True, ["one", "two", "3"]))
        self.assertEqual(self.sent_after_rewriting(*START), (True, ["one", "two"]))

    def test_a_long_thread_comes_in_bounded_batches_of_which_only_the_last_has_a_cursor(self) -> None:
        self.put(FILE, as_lines(*(user(f"n{n}", f"n{n - 1}", "x" * 10_000) for n in range(100))))
        batches = self.batches()
        self.assertEqual(sum(len(batch.get("passages", [])) for batch in batches), 100)
        self.assertLess(max(len(json.dumps(batch)) for batch in batches), BATCH_BYTES + 11_000)
        self.assertEqual([("restart" in one, "cursor" in one) for one in batches[1:-1]], [(False, False)] * 2)
