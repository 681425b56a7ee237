import os

from store_case import WHEN, A, B, StoreCase


class ClaudePlans(StoreCase):
    harness = "claude"

    def setUp(self):
        super().setUp()
        self.transcript = self.thread(A, slug="red-fox")
        self.plans = [self.append(f".claude/plans/{name}.md", name) for name in ("red-fox-agent-a1", "red-fox")]
        self.append(".claude/plans/red-fox-cub.md", "another's")

    def thread(self, thread, project="-w", **more):
        record = {"type": "user", "uuid": "a", "timestamp": WHEN, "message": {"content": "one"}, "cwd": "/w", **more}
        return self.append(f".claude/projects/{project}/{thread}.jsonl", record)

    def test_a_plan_goes_with_its_thread_and_is_renewed_with_it(self):
        self.thread(B, toolUseResult={"slug": "red-fox"})
        self.assertEqual(self.store.footprint(A).paths, [self.transcript, *self.plans])
        self.assertEqual(len(self.store.footprint(B).paths), 1)
        os.utime(self.plans[1], (1, 1))
        self.store.freshen(A)
        self.assertGreater(os.stat(self.plans[1]).st_mtime, 1)
        self.assertEqual(self.move_to(self.folder(), "/x")[-1], ".claude/plans/red-fox.md")

    def test_a_plan_that_another_thread_uses_stays_is_named_and_is_copied_by_a_move(self):
        for project, padding in (("-w", 1 << 20), ("-elsewhere", 0)):
            other = self.append(self.thread(B, project, slug="red-fox"), {"padding": "x" * padding})
            footprint = self.store.footprint(A)
            self.assertEqual(footprint.paths, [self.transcript])
            self.assertIn(self.plans[1], footprint.remains[1])
            self.assertEqual(self.store.move_needs(A).borrowed, self.plans)
            os.unlink(other)
