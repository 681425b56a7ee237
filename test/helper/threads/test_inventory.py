import json
import mmap
import os
import unittest
from unittest import mock

from mooring_helper.places.place import Place
from mooring_helper.places.sites import make_site
from mooring_helper.system import forks
from mooring_helper.threads import inventory
from store_case import WHEN, StoreCase

COUNT = 1000


def thread_id(number):
    return f"{number:08}-1111-4111-8111-111111111111"


class InventoryTest(StoreCase):
    harness = "claude"

    def setUp(self):
        super().setUp()
        self.enter(mock.patch.object(inventory, "state_path", lambda *parts: os.path.join(self.home, *parts)))
        self.enter(mock.patch("os.sched_getaffinity", lambda _: {0, 1}))
        self.site = make_site(Place(), "claude", {"CLAUDE_CONFIG_DIR": self.store.path})
        self.paths = [self.save(number, f"prompt {number}") for number in range(COUNT)]

    def enter(self, patch):
        patch.start()
        self.addCleanup(patch.stop)

    def save(self, number, prompt):
        record = {"type": "user", "message": {"content": prompt}, "uuid": "u", "timestamp": WHEN, "cwd": "/w"}
        return self.append(f".claude/projects/-w/{thread_id(number)}.jsonl", record)

    def lines(self, cursor):
        return inventory.changes_since(cursor, [(self.site, self.site.store.scan([]))])

    def ask(self, cursor=None):
        *batches, ending = map(json.loads, self.lines(cursor))
        return sorted((row["id"], row.get("title")) for batch in batches for row in batch), ending

    def test_each_thread_comes_once_whether_it_is_read_now_or_was_cached(self):
        everything = [(thread_id(number), f"prompt {number}") for number in range(COUNT)]
        first, ending = self.ask()
        self.assertEqual((first, ending["complete"]), (everything, True))
        self.save(0, "a second prompt")
        self.assertEqual(self.ask()[0], everything)

    def test_a_client_gets_the_changes_that_another_has_already_found(self):
        cursor = self.ask()[1]["cursor"]
        os.unlink(self.paths[1])
        self.ask(cursor)
        self.save(COUNT, "new")
        rows, ending = self.ask(cursor)
        self.assertEqual((rows, ending["complete"]), ([(thread_id(1), None), (thread_id(COUNT), "new")], False))
        self.assertEqual(self.ask(ending["cursor"]), ([], {**ending, "complete": False}))

    def test_a_first_cursor_whose_rows_were_never_cached_gets_everything_again(self):
        lines = self.lines(None)
        ending = next(value for value in map(json.loads, lines) if "cursor" in value)
        lines.close()
        self.ask()
        rows, again = self.ask(ending["cursor"])
        self.assertEqual((len(rows), again["complete"]), (COUNT, True))

    def test_a_listing_that_is_left_half_read_holds_up_no_other_and_leaves_no_process(self):
        stalled = self.lines(None)
        next(stalled)
        rows, ending = self.ask()
        self.assertEqual(len(rows), COUNT)
        self.assertEqual(self.ask(ending["cursor"]), ([], {**ending, "complete": False}))
        stalled.close()
        self.assertRaises(ChildProcessError, os.waitpid, -1, os.WNOHANG)


@mock.patch("os.sched_getaffinity", lambda _: {0, 1, 2})
class ForksTest(unittest.TestCase):
    def share(self, in_fork, count=20):
        """This process holds on to its first job until a fork has begun one."""
        parent, begun = os.getpid(), mmap.mmap(-1, 1)
        self.addCleanup(begun.close)

        def work(job):
            if os.getpid() != parent:
                begun[0] = 1
                return in_fork(job)
            while not begun[0]:
                os.sched_yield()
            return b"here"

        results = sorted(forks.share_out(work, range(count)))
        self.assertEqual([job for job, _ in results], list(range(count)))
        return {job: result for job, result in results if result != b"here"}

    def test_each_job_is_done_once_and_gets_its_own_result(self):
        for count, size in ((20, 2 << 20), (3000, 1)):
            forked = self.share(lambda job, size=size: b"%d" % job + b"." * size, count)
            self.assertTrue(forked)
            self.assertTrue(all(result == b"%d" % job + b"." * size for job, result in forked.items()))

    def test_the_job_of_a_fork_that_dies_is_done_here(self):
        self.assertEqual(self.share(lambda _: os._exit(1)), {})

    def test_the_jobs_are_done_where_no_fork_can_start(self):
        with mock.patch("os.fork", side_effect=BlockingIOError):
            self.assertEqual(list(forks.share_out(bytes, range(20))), [(job, bytes(job)) for job in range(20)])

    def test_a_fork_keeps_no_file_of_the_helper_open(self):
        with open(__file__) as file:
            link = f"/proc/self/fd/{file.fileno()}"
            self.assertEqual(set(self.share(lambda _: bytes([os.path.exists(link)])).values()), {b"\0"})
