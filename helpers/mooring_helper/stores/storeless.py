"""Harnesses that have no store to read. Their threads are the ones that Mooring has launched."""

from __future__ import annotations

import os
from typing import Iterator, Mapping

from ..base.documents import Json
from ..base.durable import read_document, write_document
from ..base.errors import Refusal
from ..base.state import now_ms
from ..base.tree import Tree
from ..system.processes import Process, ProcessTable
from . import HARNESSES, store_class
from .argv import program
from .base import Evidence, Footprint, Sighting, Store, Summary, Writer
from .transcript import Item


class Storeless(Store):
    variables = ()
    shows_threads = False

    def __init__(self, name: str, tree: Tree, home: str) -> None:
        self.name = name
        super().__init__(tree, home, {})

    def locate(self) -> str:
        return f"{self.home}/.local/state/mooring/launched/{self.name}"

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        return False

    def note_launch(self, thread: str, directory: str, executable: str) -> None:
        created_ms = self._read(thread).get("createdMs", now_ms())
        document = {"v": 1, "directory": directory, "program": os.path.basename(executable), "createdMs": created_ms}
        write_document(self.tree, f"{self.path}/{thread}.json", document)

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        files = self.tree.scan(self.path).items()
        return {n[:-5]: Sighting(str(f.st_mtime_ns), int(f.st_mtime * 1000)) for n, f in files if n.endswith(".json")}

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        saved = self._read(thread)
        created_ms = saved.get("createdMs")
        created_ms = created_ms if isinstance(created_ms, int) else sighting.changed_ms
        return Summary(None, str(saved.get("directory")), None, created_ms, sighting.changed_ms, None)

    def evidence(self, table: ProcessTable) -> Evidence:
        programs = {thread: self._read(thread).get("program") for thread in self.scan([])}
        writers = []
        for process in table.all:
            # A script's own name comes second, after its interpreter's.
            names = {os.path.basename(word) for word in (program(process)[0], *process.argv[:2])}
            values = {word.rpartition("=")[2] for word in process.argv[1:]}
            writers += [Writer(t, process, "argv") for t in values & programs.keys() if programs[t] in names]
        return Evidence(writers, [])

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        raise self._no_store("read")

    def footprint(self, thread: str) -> Footprint:
        raise self._no_store("delete or move")

    def _read(self, thread: str) -> Json:
        return read_document(self.tree, f"{self.path}/{thread}.json") or {}

    def _no_store(self, verb: str) -> Refusal:
        return Refusal("refused", f"{self.name} keeps its threads in no store that Mooring can {verb}.")


def open_store(harness: str, tree: Tree, home: str, env: Mapping[str, str]) -> Store:
    return store_class(harness)(tree, home, env) if harness in HARNESSES else Storeless(harness, tree, home)
