"""Grok, pi and Copilot CLI, in states that their real programs reach only through a screen or by accident."""

import os
import time

from mooring_helper.places.place import Place
from mooring_helper.places.sites import make_site
from mooring_helper.stores.transcript import Origin
from mooring_helper.system.processes import ProcessTable
from mooring_helper.threads.occupancy import outsiders
from store_case import WHEN, A, B, StoreCase


def update(kind, **fields):
    return {"params": {"update": {"sessionUpdate": kind, **fields}}}


def grok_turn(index, prompt, *chunks):
    usage = {"inputTokens": 10, "cachedReadTokens": 4, "outputTokens": 1, "costUsdTicks": 5 * 10**9}
    return [
        update("user_message_chunk", content={"text": prompt}, _meta={"promptIndex": index}),
        *(update("agent_message_chunk", content={"text": chunk}) for chunk in chunks),
        update("turn_completed", prompt_id=prompt, usage=usage),
    ]


class GrokStore(StoreCase):
    harness = "grok"

    def thread(self, thread, group="%2Fw", **summary):
        folder = f".grok/sessions/{group}/{thread}"
        self.append(f"{folder}/summary.json", {"info": {"id": thread, "cwd": "/stale"}, **summary})
        return os.path.dirname(self.append(f"{folder}/updates.jsonl", *grok_turn(0, "one", "1", "!")))

    def test_reading_joins_chunks_and_drops_what_was_rewound_but_counts_its_tokens(self):
        log = f"{self.thread(A)}/updates.jsonl"
        self.assertEqual(self.read_on(), ["one", "1!"])
        self.assertEqual(self.spends[0][3:], (6, 1, 4, 0, 0.5))
        self.append(log, *grok_turn(1, "two", "2"))
        self.assertEqual(self.read_on(), ["two", "2"])
        self.append(log, update("rewind_marker", target_prompt_index=1), *grok_turn(1, "again", "3"))
        self.assertEqual(self.read_on(), ["RESTART", "one", "1!", "again", "3"])
        self.assertEqual(len(self.spends), 3)

    def test_the_directory_comes_from_the_group_even_a_hashed_one(self):
        self.thread(A)
        self.thread(B, "long-0123")
        self.append(".grok/sessions/long-0123/.cwd", "/very/long")
        self.assertEqual([self.summary(each)[:2] for each in (A, B)], [("one", "/w"), ("one", "/very/long")])

    def test_a_subagent_belongs_to_its_parent_alone_and_its_tokens_are_the_parents(self):
        parent, child, fork = self.thread(A), self.thread(B, session_kind="subagent"), self.thread("fork")
        for folder in (parent, fork):
            self.append(f"{folder}/subagents/{B}/meta.json", {"parent_session_id": A})
        self.assertEqual(self.store.footprint(A).paths, [parent, child])
        self.assertEqual(self.store.footprint("fork").paths, [fork])
        self.assertEqual((self.summary(B).parent, self.read_on(B), self.spends), (A, ["one", "1!"], []))

    def test_an_open_file_outranks_a_stale_command_line(self):
        events = f"{self.thread(B)}/events.jsonl"
        self.assertEqual(self.writers(self.process(["grok", "--resume", A])), [(A, 100, "argv")])
        self.assertEqual(self.writers(self.process(["grok", "--resume", A], files=[events])), [(B, 100, "harness")])
        self.assertEqual(self.writers(self.process(["grok", "--resume", A, "--fork-session"])), [])
        self.assertTrue(self.evidence(self.process(["grok", "agent", "leader"], files=[events])).writers[0].shared)

    def test_two_threads_with_one_id_give_a_warning_and_neither_is_deleted(self):
        self.thread(A)
        self.thread(A, "%2Fother")
        self.assertIn("same id", self.warnings()[0])
        self.assert_refused("ambiguous", self.store.footprint, A)

    def test_a_link_in_a_parcel_is_not_followed(self):
        self.thread(A)
        parcel, secret = self.parcel(), self.append("secret.json", {"info": {}})
        os.unlink(f"{parcel.folder}/files/0/summary.json")
        os.symlink(secret, f"{parcel.folder}/files/0/summary.json")
        self.assert_refused("refused", self.store.adapt, parcel, A, "/w", {})


def pi_message(key, parent, role="user"):
    return {"type": "message", "id": key, "parentId": parent, "message": {"role": role, "content": key}}


class PiStore(StoreCase):
    harness = "pi"

    def thread(self, thread=A, folder=".pi/agent/sessions/--w--", **header):
        first = {"type": "session", "version": 3, "id": thread, "timestamp": WHEN, "cwd": "/w", **header}
        path = f"{folder}/2026-01-02T03-04-05-000Z_{thread}.jsonl"
        return self.append(path, first, pi_message("one", None), pi_message("1", "one", "assistant"))

    def test_reading_follows_the_branch_of_the_last_writer(self):
        path = self.thread(parentSession=f"/x/2026-01-01T00-00-00-000Z_{B}.jsonl")
        self.assertEqual((self.read_on(), self.items[0]), (["one", "1"], Origin(B)))
        self.append(path, pi_message("left", "1"))
        self.assertEqual(self.read_on(), ["left"])
        self.append(path, pi_message("right", "1"), '{"type":"mess')
        self.assertEqual(self.read_on(), ["RESTART", "one", "1", "right"])

    def test_the_last_name_is_the_title(self):
        self.append(self.thread("my.id_1"), *({"type": "session_info", "name": name} for name in ("Old", "New")))
        self.assertEqual(self.summary("my.id_1").title, "New")

    def test_a_session_folder_from_the_settings_is_the_store(self):
        self.append(".pi/agent/settings.json", {"sessionDir": "~/flat"})
        self.thread(folder="flat")
        self.assertEqual(list(self.open(self.home).scan([])), [A])

    def test_a_fragment_without_a_header_is_named_and_can_be_deleted(self):
        path = self.append(f".pi/agent/sessions/--w--/2026-01-02T03-04-05-000Z_{A}.jsonl", pi_message("late", "1"))
        self.assertIn("lost its header", self.summary().damage)
        self.assertEqual(self.store.footprint(A).paths, [path])

    def test_a_process_puts_changed_threads_of_any_directory_in_doubt(self):
        self.thread()
        site, table = make_site(Place(), "pi", {})._replace(store=self.store), ProcessTable([], 1)
        self.assertEqual(outsiders(site, table, self.store.scan([]), {}), {})
        table = ProcessTable([self.process(["pi"], cwd="/elsewhere")], 1)
        os.utime(self.thread(B), (1, 1))
        found = outsiders(site, table, self.store.scan([]), {})
        self.assertEqual({thread: status.state for thread, status in found.items()}, {A: "unknown"})

    def test_made_since_gives_only_new_threads_of_the_directory(self):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self.thread()
        self.thread(B, timestamp=now)
        self.thread("elsewhere", timestamp=now, cwd="/x")
        self.assertEqual(self.store.made_since("/w", int(time.time() - 600) * 1000), [B])


class CopilotStore(StoreCase):
    harness = "copilot"

    def thread(self, thread, yaml="cwd: /w\n"):
        return os.path.dirname(self.append(f".copilot/session-state/{thread}/workspace.yaml", f"id: {thread}\n{yaml}"))

    def test_every_style_of_yaml_scalar_is_read(self):
        styles = ["a: b", "'a: b'", '"a\\u003a b"', "|-\n  a:\n\n  b", ">\n  a:\n  b", "'a:\n  b'"]
        for index, style in enumerate(styles):
            self.thread(str(index), f"name: {style}\ncwd: '/it''s'\n")
            self.assertEqual(self.summary(str(index))[:2], ("a: b", "/it's"), style)

    def test_a_subagents_steps_are_left_out_but_its_tokens_count(self):
        usage = {"type": "session.usage_record", "id": "u", "data": {"usage": {"inputTokens": 9}}}
        self.append(
            f"{self.thread(A)}/events.jsonl",
            {"type": "user.message", "data": {"content": "mine"}},
            {"type": "user.message", "agentId": "x", "data": {"content": "its"}},
            {**usage, "agentId": "x"},
            {"type": "session.info", "data": {"infoType": "fork", "message": f'Forked from "n" ({B}) as "m" ({A}).'}},
        )
        self.assertEqual((self.read_on(), self.spends[0].input, self.items[-1]), (["mine"], 9, Origin(B)))
        self.assertEqual(self.read_on(), [])

    def test_a_lock_that_nobody_holds_is_no_writer(self):
        hold = self.append(f"{self.thread(A)}/inuse.100.hold", "")
        self.assertEqual(self.writers(self.process(["copilot"])), [])
        self.assertEqual(self.writers(self.process(["copilot"], files=[hold])), [(A, 100, "harness")])
        self.assertEqual(self.writers(self.process(["copilot", "--resume=aaaaaaa"])), [(A, 100, "argv")])

    def test_a_thread_opened_from_the_picker_is_in_doubt(self):
        notes = {A: {"openedAt": "2999-01-01T00:00:00Z"}, B: {"openedAt": "2001-01-01T00:00:00Z"}}
        self.append(".copilot/open-sessions-state.json", notes)
        self.assertEqual([doubt.thread for doubt in self.evidence(self.process(["copilot", "--resume"])).doubts], [A])
        self.assertEqual(self.evidence().doubts, [])

    def test_a_move_rewrites_the_directory_and_leaves_old_locks_behind(self):
        self.append(self.thread(A, "cwd: /w\nname: Kept") + "/inuse.7.lock", "7")
        (folder,) = self.move_to(self.folder(), '/srv/a "b": #é')
        self.assertEqual(self.summary()[:2], ("Kept", '/srv/a "b": #é'))
        self.assertEqual(os.listdir(f"{self.home}/{folder}"), ["workspace.yaml"])
