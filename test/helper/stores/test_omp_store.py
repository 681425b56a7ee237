import os

from mooring_helper.base.tree import Tree
from mooring_helper.stores import store_class
from mooring_helper.stores.transcript import Origin
from store_case import WHEN, A, B, StoreCase

PROGRAM = ["bun", "/lib/node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js"]
BLOB = "ab" * 32


def stem(thread, store=".omp/agent/sessions"):
    return f"{store}/-w/2026-01-02T03-04-05-000Z_{thread}"


class OmpStore(StoreCase):
    harness = "omp"

    def session(self, path, text="one", title="", **header):
        first = {"type": "session", "version": 3, "id": A, "timestamp": WHEN, "cwd": "/w", **header}
        prompt = {"type": "message", "id": "m", "parentId": None, "message": {"role": "user", "content": text}}
        return self.append(f"{path}.jsonl", f'{{"type":"title","v":1,"title":"{title}"}}\n', first, prompt)

    def test_the_title_comes_before_the_header_and_a_fork_names_its_source(self):
        self.session(stem(A), title="Named", parentSession=B)
        self.assertEqual((self.summary().title, self.summary().directory), ("Named", "/w"))
        self.assertEqual((self.read_on(), self.items[0]), (["one"], Origin(B)))

    def test_an_edit_names_the_files_of_its_sections(self):
        patch = "[src/a b.py#1F2e]\nPUT 1.=1:\n+[not.py#abcd]\n[c.py#0000]\nREM"
        call = {"type": "toolCall", "id": "t", "name": "edit", "arguments": {"input": patch}}
        reply = {"type": "message", "id": "n", "parentId": "m", "message": {"role": "assistant", "content": [call]}}
        self.append(self.session(stem(A)), reply)
        self.read_on()
        self.assertEqual(self.items[1].files, ("src/a b.py", "c.py"))

    def test_a_file_with_no_title_is_its_own_unless_pi_may_have_written_it(self):
        self.append(f"{stem(A)}.jsonl", {"type": "session", "id": A})
        self.assertEqual(list(self.store.scan([])), [A])
        self.append(f"{stem(A, 'both/sessions')}.jsonl", {"type": "session", "id": A})
        self.assertEqual(self.open(self.home, PI_CODING_AGENT_DIR="~/both").scan([]), {})

    def test_its_process_is_not_taken_for_pis(self):
        pi = store_class("pi")(Tree(), self.home, {})
        self.assertEqual([store.is_harness(self.process(PROGRAM)) for store in (self.store, pi)], [True, False])

    def test_a_profile_or_an_xdg_folder_that_exists_moves_the_store(self):
        def place(**env):
            return os.path.relpath(self.open(self.home, **env).path, self.home)

        self.assertEqual(place(OMP_PROFILE="job", PI_CODING_AGENT_DIR="/x"), ".omp/profiles/job/agent/sessions")
        self.assertEqual(place(XDG_DATA_HOME=f"{self.home}/data"), ".omp/agent/sessions")
        os.makedirs(f"{self.home}/data/omp")
        self.assertEqual(place(XDG_DATA_HOME=f"{self.home}/data"), "data/omp/sessions")

    def test_subagents_of_any_depth_go_only_with_their_parent_and_their_images_are_copied(self):
        parent = self.session(stem(A))
        self.session(f"{stem(A)}/Sub", parentSession=parent)
        self.session(f"{stem(A)}/Sub/Inner", f"blob:sha256:{BLOB}")
        blob = self.append(f".omp/agent/blobs/{BLOB}", "image")
        self.assertEqual(self.summary(f"{A}.Sub.Inner").parent, f"{A}.Sub")
        self.read_on(f"{A}.Sub")
        self.assertNotIn(Origin(A), self.items)
        self.assertEqual(self.store.footprint(A)[:2], ([A, f"{A}.Sub", f"{A}.Sub.Inner"], [parent, parent[:-6]]))
        self.assertEqual(self.store.move_needs(A).borrowed, [blob])
        self.assert_refused("unsupported", self.store.footprint, f"{A}.Sub")

    def test_a_moved_thread_lies_where_it_would_have_put_it(self):
        self.session(stem(A))
        home = self.folder()
        for directory, folder in ((f"{home}/a/b", "-a-b"), ("/tmp/x", "-tmp-x"), ("/srv/x", "--srv-x--")):
            self.assertEqual(self.move_to(home, directory)[0].split("/")[3], folder)
            self.assertEqual(self.summary().directory, directory)
            home = self.folder()

    def test_the_note_of_its_terminal_outranks_the_command_line_unless_it_is_older_than_the_process(self):
        process = self.process([*PROGRAM, f"--resume={stem(A)}.jsonl"], files=["/dev/pts/7"])
        note = self.append(".omp/agent/terminal-sessions/pts-7", f"/w\n{self.home}/{stem(B)}.jsonl\nfresh\n")
        self.assertEqual(self.writers(process), [(B, 100, "harness")])
        os.utime(note, (1, 1))
        self.assertEqual(self.writers(process), [(A, 100, "argv")])

    def test_with_no_terminal_an_open_transcript_names_the_thread_and_otherwise_it_is_a_doubt(self):
        self.assertEqual(self.writers(self.process(PROGRAM, files=[self.session(stem(A))])), [(A, 100, "harness")])
        self.assertEqual([doubt.directory for doubt in self.evidence(self.process(PROGRAM)).doubts], ["/w"])
