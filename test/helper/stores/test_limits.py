import os
import resource
import tempfile
import unittest
from pathlib import Path

from mooring_helper.base.errors import Refusal
from mooring_helper.base.tree import Tree
from mooring_helper.leases.prompts import Prompt, PromptQueue
from mooring_helper.move import packing
from mooring_helper.places.place import Place
from mooring_helper.runs import parking
from mooring_helper.stores.gemini import conversation


def setUpModule():
    resource.setrlimit(resource.RLIMIT_DATA, (100 << 20, 100 << 20))


class LimitTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.addCleanup(folder.cleanup)
        self.folder = folder.name

    def survey(self):
        return packing.survey([packing.Part("files/0", Tree(), self.folder)], [])

    def test_a_thread_with_too_many_files_is_not_moved(self):
        for number in range(packing.MAX_PIECES):
            os.mknod(f"{self.folder}/{number}")
        self.assertRaisesRegex(Refusal, "over 20,000 files", self.survey)

    def test_a_thread_nested_too_deeply_is_not_moved(self):
        deepest = self.folder + "/d" * (packing.MAX_DEPTH - 1)
        os.makedirs(deepest)
        self.assertEqual(len(self.survey()), packing.MAX_DEPTH)
        os.mkdir(f"{deepest}/d")
        self.assertRaisesRegex(Refusal, "nested too deeply", self.survey)

    def test_a_huge_legacy_gemini_thread_is_refused_unread(self):
        with open(f"{self.folder}/chat.json", "w+b") as file:
            file.truncate(1 << 30)
            self.assertRaisesRegex(Refusal, "over 32 MB", conversation.read_chat, file, True, None)

    def test_a_full_queue_takes_no_more_prompts(self):
        queue = PromptQueue(Place(), "store", "thread")
        queue.folder = self.folder
        for number in range(1, parking.MAX_PARKED):
            Path(queue.path(Prompt(number, f"p{number}", "parked"), "parked")).touch()
        parking.park(queue, "last", {})
        self.assertRaisesRegex(Refusal, "already has 1000 parked prompts", parking.park, queue, "extra", {})
