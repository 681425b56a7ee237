import json
import os
import sqlite3
from contextlib import closing, contextmanager

from mooring_helper.base.tree import Tree
from mooring_helper.stores.transcript import Origin
from store_case import StoreCase

LISTING = (
    "id PRIMARY KEY, project_id REFERENCES project, parent_id, directory, title, time_created, time_updated, revert"
)
SCHEMA = f"""
CREATE TABLE credential (id, session_id, value);
CREATE TABLE account (id, access_token);
CREATE TABLE project (id PRIMARY KEY, worktree, time_updated);
CREATE TABLE part (id, message_id REFERENCES message, session_id, data);
CREATE TABLE message (id PRIMARY KEY, session_id REFERENCES session, time_created, time_updated, data);
CREATE TABLE session ({LISTING});
"""
SCHEMA_V2 = f"""
CREATE TABLE session_v2 ({LISTING}, fork_session_id);
CREATE TABLE session_message (id, session_id REFERENCES session_v2, type, seq, time_created, time_updated, data);
"""


class Watched(Tree):
    """Notes every table that is read."""

    def __init__(self):
        self.tables = set()

    @contextmanager
    def database(self, path, write=False):
        def note(action, table, *_):
            if action == sqlite3.SQLITE_READ:
                self.tables.add(table)
            return sqlite3.SQLITE_OK

        with super().database(path, write) as connection:
            connection.set_authorizer(note)
            yield connection


class Database(StoreCase):
    def setUp(self):
        super().setUp()
        os.makedirs(os.path.dirname(self.store.path))
        self.sql(SCHEMA)
        self.messages = 0

    def sql(self, script):
        with closing(sqlite3.connect(self.store.path)) as database:
            database.executescript(script)

    def insert(self, table, **row):
        values = [json.dumps(value) if isinstance(value, dict) else value for value in row.values()]
        with closing(sqlite3.connect(self.store.path)) as database, database:
            database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)

    def session(self, key, table="session", **row):
        title = "New session - 2026-01-02T03:04:05.000Z"
        self.insert(table, id=key, project_id="global", directory="/w", title=title, time_created=5, **row)

    def message(self, session, role, text, **data):
        self.messages += 1
        times = {"time_created": self.messages, "time_updated": self.messages}
        self.insert("message", id=text, session_id=session, data={"role": role, **data}, **times)
        self.insert("part", message_id=text, session_id=session, data={"type": "text", "text": text})


class OpenCodeStore(Database):
    harness = "opencode"

    def test_a_thread_whose_id_cannot_be_used_is_named(self):
        self.session("ses_a")
        self.session("../b")
        warnings = []
        self.assertEqual((list(self.store.scan(warnings)), self.store.sight("../b")), (["ses_a"], None))
        self.assertIn("'../b'", warnings[0])

    def test_a_placeholder_title_gives_way_to_the_first_prompt(self):
        self.session("ses_a")
        self.assertEqual((self.summary("ses_a").title, self.summary("ses_a").empty), (None, True))
        self.message("ses_a", "user", "one")
        self.assertEqual(self.summary("ses_a").title, "one")

    def test_reading_goes_on_from_the_cursor_and_starts_again_after_an_undo(self):
        self.session("ses_a")
        self.message("ses_a", "user", "one")
        self.assertEqual(self.read_on("ses_a"), ["one"])
        self.message("ses_a", "assistant", "1", tokens={"input": 3, "output": 1, "reasoning": 1}, cost=0.25)
        self.assertEqual(self.read_on("ses_a"), ["1"])
        self.sql("""UPDATE session SET revert = '{"messageID": "1"}'""")
        self.assertEqual(self.read_on("ses_a"), ["RESTART", "one"])
        self.assertEqual([spend[3:] for spend in self.spends], [(3, 2, 0, 0, 0.25)])

    def test_the_footprint_has_every_descendant_with_parent_tables_first_and_no_credentials(self):
        self.store.tree = Watched()
        for key, parent in (("ses_a", None), ("ses_b", "ses_a"), ("ses_c", "ses_b"), ("ses_other", None)):
            self.session(key, parent_id=parent)
        self.sql("CREATE TABLE pin (owner REFERENCES session)")
        footprint = self.store.footprint("ses_a")
        self.read_on("ses_a")
        self.assertEqual(footprint.threads, ["ses_a", "ses_b", "ses_c"])
        self.assertEqual([rows.table for rows in footprint.rows], ["project", "session", "message", "pin", "part"])
        self.assertEqual([rows.table for rows in footprint.rows if rows.shared], ["project"])
        self.assertIn("session", self.store.tree.tables)
        self.assertFalse(self.store.tree.tables & {"credential", "account"})

    def test_rows_that_a_delete_would_lose_by_cascade_refuse_it(self):
        self.session("ses_a")
        self.sql("CREATE TABLE note (part_of REFERENCES message ON DELETE CASCADE)")
        self.assert_refused("store_unreadable", self.store.footprint, "ses_a")

    def test_a_file_that_is_no_database_is_unreadable(self):
        os.unlink(self.store.path)
        self.append(self.store.path, "not a database" * 100)
        self.assert_refused("store_unreadable", self.store.scan, [])

    def test_a_command_line_names_a_writer_unless_it_forks_or_uses_another_database(self):
        resumed = ["opencode", "run", "-s", "ses_a"]
        self.assertEqual(self.writers(self.process(resumed)), [])
        self.session("ses_a")
        self.assertEqual(self.writers(self.process(resumed)), [("ses_a", 100, "argv")])
        self.assertEqual(self.writers(self.process([*resumed, "--fork"])), [])
        self.assertEqual(self.evidence(self.process(resumed, OPENCODE_DB="other.db")), ([], []))

    def test_a_server_puts_changed_threads_of_any_directory_in_doubt(self):
        doubts = self.evidence(self.process(["opencode", "serve"], cwd="/elsewhere")).doubts
        self.assertEqual([doubt.directory for doubt in doubts], [None])


class KiloStore(Database):
    harness = "kilo"

    def test_rows_that_name_a_thread_through_another_table_are_part_of_it(self):
        self.session("ses_a")
        self.sql("CREATE TABLE board (root PRIMARY KEY REFERENCES session (id))")
        self.sql("CREATE TABLE post (board_root REFERENCES board (root) ON DELETE CASCADE)")
        self.assertEqual(self.store.footprint("ses_a").rows[-1][1:4], ("post", ("board_root",), ("ses_a",)))

    def test_only_its_own_processes_are_writers(self):
        self.session("ses_a")
        self.assertEqual(self.writers(self.process(["/bin/.kilo", "-s", "ses_a"])), [("ses_a", 100, "argv")])
        self.assertEqual(self.evidence(self.process(["opencode", "-s", "ses_a"])), ([], []))


class OpenCode2Store(Database):
    harness = "opencode2"

    def test_a_database_of_version_1_has_no_threads_of_version_2(self):
        self.session("ses_a")
        self.assertEqual(self.store.scan([]), {})

    def test_an_imported_thread_is_listed_once_and_deleted_from_both_tables(self):
        self.sql(SCHEMA_V2)
        for key, table in (("ses_both", "session"), ("ses_both", "session_v2"), ("ses_old", "session")):
            self.session(key, table)
        self.assertEqual(list(self.store.scan([])), ["ses_both"])
        self.assertLessEqual({"session", "session_v2"}, {rows.table for rows in self.store.footprint("ses_both").rows})
        self.harness = "opencode"
        self.assertEqual(list(self.open(self.home).scan([])), ["ses_old"])

    def test_messages_are_read_in_sequence_and_a_fork_depends_on_its_source(self):
        self.sql(SCHEMA_V2)
        self.session("ses_a", "session_v2")
        self.session("ses_b", "session_v2", fork_session_id="ses_a")
        state = {"status": "completed", "input": {"path": "/w/x"}, "content": [{"type": "text", "text": "ok"}]}
        content = [{"type": "text", "text": "1"}, {"type": "tool", "id": "c", "name": "write", "state": state}]
        self.insert("session_message", id="m2", session_id="ses_b", type="assistant", seq=2, data={"content": content})
        self.insert("session_message", id="m1", session_id="ses_b", type="user", seq=1, data={"text": "one"})
        self.assertEqual(self.read_on("ses_b"), ["one", "1", '{"path": "/w/x"}', "ok"])
        self.assertEqual((self.items[0], self.items[3].files), (Origin("ses_a"), ("/w/x",)))
        self.assertEqual(self.store.footprint("ses_a").dependants, ["ses_b"])
        self.assert_refused("unsupported", self.store.move_needs, "ses_a")
