"""A test case with one harness's store in a home of its own."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import unittest

from mooring_helper.base.errors import Refusal
from mooring_helper.base.tree import Tree
from mooring_helper.stores import store_class
from mooring_helper.stores.base import Parcel
from mooring_helper.stores.transcript import Entry, Restart, Spend
from mooring_helper.system.linux.processes import LinuxProcess
from mooring_helper.system.processes import ProcessTable

A = "aaaaaaaa-1111-4111-8111-111111111111"
B = "bbbbbbbb-2222-4222-8222-222222222222"
WHEN = "2026-01-02T03:04:05.000Z"


class StoreCase(unittest.TestCase):
    harness = ""

    def setUp(self):
        self.home = self.folder()
        self.store = self.open(self.home)
        self.cursor = None

    def folder(self):
        path = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, path)
        return path

    def open(self, home, **env):
        return store_class(self.harness)(Tree(), home, env)

    def append(self, path, *records):
        """Adds a line for each record; a string is written as it is."""
        path = os.path.join(self.home, path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "a", encoding="utf-8") as file:
            file.writelines(record if isinstance(record, str) else json.dumps(record) + "\n" for record in records)
        return path

    def summary(self, thread=A):
        return self.store.summarise(thread, self.store.sight(thread))

    def warnings(self):
        found = []
        self.store.scan(found)
        return found

    def read_on(self, thread=A):
        """What is new since the last call: the entries' texts, and "RESTART". Its spends are in `self.spends`."""
        *self.items, end = self.store.read(thread, self.store.sight(thread), self.cursor)
        self.cursor = json.loads(json.dumps(end.value))
        self.spends = [item for item in self.items if isinstance(item, Spend)]
        return [getattr(item, "text", "RESTART") for item in self.items if isinstance(item, (Entry, Restart))]

    def process(self, argv, pid=100, parent=1, cwd="/w", files=(), **env):
        process = LinuxProcess(pid, f"{pid} (x) S {parent} {' '.join(['1'] * 20)}".encode())
        vars(process).update(argv=argv, cwd=cwd, executable=None, open_files=dict(enumerate(files)))
        vars(process).update(env={"HOME": self.home, **env})
        return process

    def evidence(self, *processes):
        return self.store.evidence(ProcessTable(processes, 1))

    def writers(self, *processes):
        return [(each.thread, each.process.pid, each.evidence) for each in self.evidence(*processes).writers]

    def parcel(self, thread=A):
        paths, folder = self.store.footprint(thread).paths, self.folder()
        os.mkdir(f"{folder}/files")
        for index, path in enumerate(paths):
            (shutil.copytree if os.path.isdir(path) else shutil.copy)(path, f"{folder}/files/{index}")
        return Parcel(folder, paths, [], [])

    def move_to(self, home, directory, thread=A):
        """Carries a thread's files to the store of another home, which becomes the one under test."""
        there = self.open(home)
        parcel = there.adapt(self.parcel(thread), thread, directory, self.store.move_needs(thread).notes)
        for index, path in enumerate(parcel.paths):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.rename(f"{parcel.folder}/files/{index}", path)
        self.home, self.store = home, there
        return [os.path.relpath(path, home) for path in parcel.paths]

    def assert_refused(self, code, action, *args):
        with self.assertRaises(Refusal) as caught:
            action(*args)
        self.assertEqual(caught.exception.code, code)
