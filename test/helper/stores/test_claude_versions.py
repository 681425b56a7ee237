"""Claude Code transcripts as earlier versions, editors, gateways and crashes leave them."""

import json
import os
import random
from unittest.mock import patch

from mooring_helper.stores.transcript import Bill, Damage, Name, Restart, Spend
from store_fixtures import TIME, StoreCase, as_lines, assistant, said, user, uuid

ONE, TWO = uuid(1), uuid(2)
PROJECT = "projects/-w-app"
LONG_ID = "msg_" + "7" * 24


def reply(own, parent, reply_id, tokens, part="reply", usage=None, **more):
    record = assistant(own, parent, part)
    record["message"].update(id=reply_id, usage={"input_tokens": tokens, **(usage or {})})
    return {**record, **more}


def without(key, record):
    return {name: value for name, value in record.items() if name != key}


def bulk(own, parent):
    start = {"parentUuid": parent, "attachment": {"type": "skills", "content": "x" * 5000}, "type": "attachment"}
    return {**start, "uuid": own, "timestamp": TIME, "cwd": "/w/app"}


class Case(StoreCase):
    harness = "claude"

    def add(self, *records, thread=ONE):
        data = b"".join(record if isinstance(record, bytes) else as_lines(record) for record in records)
        return self.put(f"{PROJECT}/{thread}.jsonl", data, "ab")

    def warnings(self):
        found = []
        self.store.scan(found)
        return found

    def requests(self):
        """The input tokens of each request in the store. The quick reading must agree with the whole one."""
        found = {}
        for thread, sighting in self.store.scan([]).items():
            whole, quick = (facts(read(thread, sighting, None)) for read in (self.store.read, self.store.count))
            self.assertEqual(whole, quick)
            for spend in (item for item in whole if isinstance(item, Spend)):
                found[spend.key] = max(spend.input, found.get(spend.key, 0))
        return sorted(found.values())


def facts(items):
    return [item for item in items if isinstance(item, (Spend, Bill, Name, Damage))]


class Prompts(Case):
    def test_context_round_a_prompt_is_taken_off_and_a_tag_that_was_typed_stays(self):
        cases = {
            "<ide_selection>lines 1 to 3</ide_selection>\n<ide_opened_file>a</ide_opened_file>Trim it": "Trim it",
            "<system-reminder>be brief</system-reminder>\nTrim it\n<system-reminder>a\nb</system-reminder>": "Trim it",
            "<local-command-caveat>c</local-command-caveat><command-name>/model</command-name>": "/model",
            "[Request interrupted by user]\nTrim it": "Trim it",
            "<system_instruction>of a front end</system_instruction>\n\nTrim it": "Trim it",
            "<task-notification>done</task-notification>": None,
            "Stop hook feedback:\nrun the linter": None,
            "<system-reminder> means what?": "<system-reminder> means what?",
            "Explain <ide_selection>x</ide_selection>": "Explain <ide_selection>x</ide_selection>",
        }
        for number, (written, typed) in enumerate(cases.items()):
            self.add(user("a", None, written), thread=uuid(number))
            self.assertEqual(said(self.read(uuid(number))), [typed] if typed else [])
            self.assertEqual(self.summary(uuid(number)).title, typed)

    def test_a_last_prompt_that_is_cut_within_its_context_is_no_title(self):
        self.add(user("a", None, "Trim it"), {"type": "last-prompt", "lastPrompt": "<ide_selection>lines 1 t…"})
        self.assertEqual(self.summary(ONE).title, "Trim it")

    def test_records_with_no_id_keep_their_text_and_the_directory(self):
        self.add(without("uuid", user("", None, "one")), without("uuid", assistant("", None, "two")))
        self.assertEqual(self.summary(ONE)[:2], ("one", "/w/app"))
        self.add(user("c", None, "three"), without("uuid", assistant("", "c", "four")), user("e", "c", "five"))
        self.assertEqual(said(self.read(ONE)), ["one", "two", "three", "four", "five"])

    def test_a_first_record_larger_than_every_window_gives_its_text_and_directory(self):
        content = [{"type": "text", "text": "What is this?"}, {"type": "image", "source": {"data": "A" * 9_000_000}}]
        self.add({"cwd": "/w/app", **user("a", None, content)})
        self.assertEqual(self.summary(ONE)[:2], ("What is this? [image]", "/w/app"))


class Titles(Case):
    def test_a_summary_titles_only_the_thread_that_has_its_leaf(self):
        padding = [user(f"p{n}", "b", [{"type": "tool_result", "content": "x" * 90_000}]) for n in range(4)]
        self.add({"type": "summary", "summary": "Another's", "leafUuid": "elsewhere"}, user("a", None, "Mine"))
        self.assertEqual(self.summary(ONE).title, "Mine")
        self.add(*padding[:2], assistant("b", "a", "reply"), *padding[2:])
        self.add(*({"type": "summary", "summary": f"Of {leaf}", "leafUuid": leaf} for leaf in ("b", "z")))
        self.assertEqual(self.summary(ONE).title, "Of b")

    def test_a_title_that_names_another_thread_is_passed_over(self):
        self.add(
            user("a", None, "Mine", sessionId=ONE), {"type": "custom-title", "customTitle": "No", "sessionId": TWO}
        )
        self.assertEqual((self.summary(ONE).title, facts(self.read(ONE))), ("Mine", []))

    def test_a_name_far_from_both_ends_is_listed(self):
        filler = {"type": "filler", "text": "x" * 200_000}
        self.add(user("a", None, "first"), filler, {"type": "custom-title", "customTitle": "Named"}, filler)
        self.add(user("b", "a", "later"), {"type": "last-prompt", "lastPrompt": "later"})
        self.assertEqual((self.summary(ONE).title, facts(self.read(ONE))), ("Named", [Name("Named")]))


class Requests(Case):
    def test_an_advisors_and_a_compactions_iterations_are_requests_of_their_own(self):
        steps = [
            {"type": "message", "input_tokens": 30},
            {"type": "advisor_message", "input_tokens": 4000, "model": "wise"},
            {"type": "compaction", "input_tokens": 500},
        ]
        usage = {"iterations": steps}
        self.add(reply("a", None, LONG_ID, 30, usage=usage), reply("b", "a", LONG_ID, 30, usage=usage))
        self.assertEqual(self.requests(), [30, 500, 4000])
        self.assertEqual([spend.model for spend in facts(self.read(ONE))[:3]], ["m", "wise", "m"])

    def test_replies_with_one_id_or_none_each_count_once_also_in_a_copy(self):
        call = {"type": "tool_use", "id": "t", "name": "Bash"}
        result = [{"type": "tool_result", "tool_use_id": "t"}]
        for number, reply_id in enumerate(("relay", None)):
            a, b, c, d, e, f, g, h = (f"{number}{letter}" for letter in "abcdefgh")
            turns = [reply(a, None, reply_id, 1), reply(b, a, reply_id, 1, call), user(c, b, result)]
            turns += [reply(d, c, reply_id, 1, call), user(e, d, result), reply(f, e, reply_id, 2)]
            turns += [user(g, f, "again"), reply(h, g, reply_id, 2)]
            self.add(*turns, thread=uuid(number))
            self.add(*turns, thread=uuid(number + 10))
        self.add(reply("other", None, "relay", 1), thread=uuid(20))
        self.assertEqual(self.requests(), [1, 1, 1, 2, 2, 2, 2])

    def test_the_id_of_a_request_parts_replies_that_share_one_but_not_a_side_questions_copy(self):
        self.add(reply("a", None, LONG_ID, 1, requestId="r1"), reply("b", "a", LONG_ID, 2, requestId="r2"))
        self.add(reply("c", None, LONG_ID, 1, requestId="r3", isSidechain=True), thread=TWO)
        self.assertEqual(self.requests(), [1, 2])

    def test_a_subagents_reply_within_a_progress_record_counts_once_with_or_without_its_file(self):
        inner = reply("s", None, LONG_ID, 9)
        self.add(
            user("a", None, "go"), {"type": "progress", "uuid": "p", "parentUuid": "a", "data": {"message": inner}}
        )
        self.assertEqual(self.requests(), [9])
        self.put(f"{PROJECT}/{ONE}/subagents/agent-x.jsonl", as_lines(inner))
        self.assertEqual(self.requests(), [9])

    def test_the_cost_that_early_versions_put_on_each_reply_is_kept(self):
        self.add(reply("a", None, LONG_ID, 1, costUSD=0.25))
        self.assertEqual(facts(self.read(ONE))[0].cost_usd, 0.25)

    @patch("mooring_helper.stores.claude.conversation.MIN_BOOKMARKED", 0)
    def test_counting_in_pieces_gives_the_requests_and_the_bill_of_a_whole_reading(self):
        later = user("e", "d", "stop", timestamp="2026-01-03T00:00:00Z")
        cost = {"type": "cost-state", "startTime": 5, "modelUsage": {"m": {"costUSD": 1.5}}}
        data = as_lines(reply("a", None, "x", 1), reply("b", "a", "x", 1), bulk("c", "b"), reply("d", "c", "x", 2))
        data += as_lines(later, bulk("f", "e"), cost)
        rng = random.Random(4)
        for _ in range(40):
            cuts = [0, *sorted(rng.sample(range(len(data)), 5)), len(data)]
            cursor, found = None, []
            for start, end in zip(cuts, cuts[1:]):
                self.put(f"{PROJECT}/{ONE}.jsonl", data[start:end], "ab" if cursor else "wb")
                *items, last = self.store.count(ONE, self.store.sight(ONE), cursor)
                cursor, found = json.loads(json.dumps(last.value)), found + facts(items)
            self.assertEqual(found, facts(self.read(ONE)))


class Branches(Case):
    def test_old_records_that_a_compaction_writes_again_neither_repeat_nor_hide_a_turn(self):
        def compaction(own, after):
            boundary = {"type": "system", "subtype": "compact_boundary", "uuid": own, "logicalParentUuid": after}
            return {**boundary, "parentUuid": None}, user(f"{own}s", own, "summary", isCompactSummary=True)

        start = [user("a", None, "1"), assistant("b", "a", "2"), user("c", "b", "3")]
        self.add(*start, assistant("d", "c", "4"), *compaction("x", "d"), user("e", "xs", "5"))
        first = self.read(ONE)
        self.add(*start, {"type": "system", "uuid": "h", "parentUuid": "c"}, *compaction("y", "h"))
        self.add(user("f", "ys", "6"), *compaction("z", None), user("g", "zs", "7"))
        second = self.read(ONE, first)
        self.assertIsInstance(second[0], Restart)
        self.assertEqual((said(second), self.requests()), (list("1234567"), [7, 7]))

    def test_a_record_glued_to_one_torn_anywhere_is_read_and_the_tear_is_named(self):
        start = as_lines(user("a", None, "before"))
        dump = {"type": "api-request-shape", "shape": {"tools": ["x" * 3000]}}
        for torn in (bulk("b", "a"), dump, assistant("b", "a", 'lost {"type":"user"}')):
            line = as_lines(torn)
            for length in sorted(
                {*range(1, 300, 7), *range(len(line) - 120, len(line) - 1)} & {*range(1, len(line) - 1)}
            ):
                self.put(f"{PROJECT}/{ONE}.jsonl", start + line[:length])
                self.add(reply("c", "b", LONG_ID, 3, "glued"), user("d", "c", "after"))
                items = self.read(ONE)
                self.assertEqual(said(items), ["before", "glued", "after"], length)
                self.assertIn(Damage(f"byte {len(start)}"), items)
                self.assertEqual(said(self.store.skim(ONE, self.store.sight(ONE))), said(items))
                self.assertEqual(self.requests(), [3])
                self.assertEqual(self.summary(ONE).damage, f"a record at byte {len(start)} cannot be read")

    def test_a_first_prompt_that_was_written_after_its_children_is_read(self):
        self.add(bulk("c", "b"), bulk("d", "c"))
        early = self.read(ONE)
        self.add(user("a", None, "1"), bulk("b", "a"), assistant("e", "d", "2"))
        self.assertEqual([said(self.read(ONE)), said(self.read(ONE, early))], [["1", "2"], ["1", "2"]])

    def test_records_that_are_each_others_parents_hide_nothing(self):
        self.add(user("a", None, "1"), assistant("b", "c", "2"), user("c", "b", "3"))
        self.assertEqual(said(self.read(ONE)), ["1", "2", "3"])

    def test_two_whole_records_on_one_line_are_both_read(self):
        self.add(as_lines(user("a", None, "één"))[:-1], assistant("b", "a", "two"))
        self.assertEqual(said(self.read(ONE)), ["één", "two"])


class Files(Case):
    def test_a_subagent_beside_its_parent_is_part_of_it_and_of_no_other(self):
        own = self.add(user("a", None, "parent"))
        self.add(user("a", None, "other"), thread=TWO)
        flat = self.put(f"{PROJECT}/agent-f1.jsonl", as_lines(user("s", None, "x" * 9000, sessionId=ONE)))
        self.put(f"{PROJECT}/agent-f2.jsonl", as_lines(user("s", None, "child", sessionId=TWO)))
        summary = self.summary("agent-00000001-f1")
        self.assertEqual((summary.kind, summary.parent), ("subagent", ONE))
        self.assertEqual(self.store.footprint(ONE)[:2], ([ONE, "agent-00000001-f1"], [own, flat]))

    def test_a_subagent_whose_parent_was_swept_still_counts(self):
        self.put(f"{PROJECT}/{ONE}/subagents/agent-x.jsonl", as_lines(reply("s", None, LONG_ID, 9)))
        self.assertEqual((self.requests(), self.store.sight(ONE)), ([9], None))

    def test_a_transcript_that_is_left_out_is_named(self):
        paths = [self.put(f"{PROJECT}/{name}", b"{}\n") for name in ("agent-x.jsonl", "copy of it.jsonl")]
        self.assertEqual(sorted(warning.partition(" is left out")[0] for warning in self.warnings()), paths)

    def test_a_project_folder_that_is_a_link_to_its_sibling_adds_nothing(self):
        path = self.add(user("a", None, "one"))
        for name in ("-a", "-z"):
            os.symlink("-w-app", f"{self.store.path}/projects/{name}")
        self.assertEqual((self.warnings(), self.summary(ONE).file, self.store.footprint(ONE).paths), ([], path, [path]))
