"""The base of the stores whose harnesses keep no registry of their processes."""

from __future__ import annotations

import os
import re
from typing import Callable, ClassVar, Iterable, Iterator, Mapping

from ..base.documents import Json, parse_object
from ..base.errors import Refusal
from ..system.processes import Process, ProcessTable
from . import folders, jsonl
from .argv import program
from .base import Doubt, Sighting, Store, Summary, remembered

# Ids reach paths and command lines, so none may hold a slash or start with a dot or a dash.
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
MAX_DOCUMENT = 1 << 20


class PlainStore(Store):
    label: ClassVar[str]  # The harness's name in a sentence.

    def setting(self, variable: str, *default: str) -> str:
        """The absolute path that a variable gives, or else `default` under the home."""
        return self.expand(self.env.get(variable) or "/".join(default))

    def expand(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.home, re.sub(r"^~(/|$)", "", path)))

    def users(self, table: ProcessTable) -> list[Process]:
        """The harness's processes that use this store. A launcher gives way to the process that it started."""
        found = [process for process in table.all if self.is_harness(process) and self.is_used_by(process)]
        launchers = {process.parent for process in found if _is_relaunch(process, table)}
        return [process for process in found if process.pid not in launchers]

    def open_folders(self, process: Process, parent: str, file: str) -> list[str]:
        """The threads' folders in which a process has a file open, last written first. Both names are patterns."""
        pattern = re.compile(f"({re.escape(self.tree.real_path(self.path))}/{parent}/{ID.pattern})/{file}")
        opened = {found.group(1) for found in map(pattern.fullmatch, process.open_files.values()) if found}
        written = {each: [file.st_mtime_ns for file in self.entries(each, []).values()] for each in opened}
        return sorted(opened, key=lambda each: max(written[each], default=0), reverse=True)

    def doubt(self, process: Process) -> Doubt:
        reason = f"{self.label} (pid {process.pid}) does not show which thread it has open, and this one has changed"
        return Doubt(reason, directory=process.cwd, since_ms=process.started_ms)

    def made_since(self, directory: str, since_ms: int) -> list[str]:
        made = sorted((summary.created_ms, thread) for thread, _, summary in self._changed(directory, since_ms))
        return [thread for created_ms, thread in made if created_ms >= since_ms]

    def changed_since(self, directory: str, since_ms: int) -> dict[str, int]:
        return {thread: seen.changed_ms for thread, seen, _ in self._changed(directory, since_ms)}

    def _changed(self, directory: str, since_ms: int) -> Iterator[tuple[str, Sighting, Summary]]:
        spellings = (directory, self.tree.real_path(directory))
        for thread, seen in self.scan([]).items():
            summary = self.summarise(thread, seen) if seen.changed_ms >= since_ms else None
            if summary and summary.kind != "subagent" and summary.directory in spellings:
                yield thread, seen, summary

    def require(self, thread: str) -> Sighting:
        seen = self.sight(thread)
        if seen is None:
            raise Refusal("not_found", f"{self.label} has no thread {thread} in {self.path}.")
        return seen

    def entries(self, folder: str, warnings: list[str]) -> dict[str, os.stat_result]:
        found, problems = _list_folder(self, folder)
        warnings += problems
        return found

    def document(self, path: str) -> Json:
        """A small JSON file; empty if it is missing or damaged."""
        return parse_object(self.contents(path)) or {}

    def contents(self, path: str, limit: int = MAX_DOCUMENT) -> bytes:
        try:
            return self.tree.read(path, limit)
        except OSError:
            return b""

    def first_prompt(self, path: str, needle: bytes, typed_text: Callable[[Json], str]) -> str | None:
        """The first text that a person typed, among the records near a file's start whose line holds `needle`."""
        try:
            with self.tree.open(path) as file:
                return next(filter(None, map(typed_text, jsonl.head(file, MAX_DOCUMENT, needle))), None)
        except OSError:
            return None

    def existing(self, *paths: str) -> list[str]:
        return [path for path in paths if self.tree.stat(path)]

    def remains(self, kept: Mapping[str, str]) -> list[str]:
        """`Footprint.remains`, from the shared paths that may exist and what each keeps of a thread."""
        return [f"{path} is shared, and keeps {kept[path]}." for path in self.existing(*kept)]

    def unknown_format(self, path: str) -> Refusal:
        return Refusal(
            "store_unreadable",
            f"{path} is not in a format of {self.label} that Mooring knows, so it is left as it is.",
            {"kind": "upgrade"},
        )

    def part_of_parent(self, thread: str) -> Refusal:
        return Refusal(
            "unsupported",
            f"{thread} is a subagent, which {self.label} keeps as a part of the thread that started it.",
            {"kind": "name_parent"},
        )

    def newest(self, sightings: Iterable[tuple[str, Sighting]], warnings: list[str]) -> dict[str, Sighting]:
        """One sighting for each id, whose hints are paths."""
        found: dict[str, Sighting] = {}
        for thread, seen in sorted(sightings, key=lambda pair: pair[1].changed_ms):
            if thread in found:
                warnings.append(f"{found[thread].hint} is hidden by a newer thread with the same id, {seen.hint}.")
            found[thread] = seen
        return found

    def only_copy(self, thread: str, paths: list[str]) -> str:
        """For a harness whose ids are unique only within a directory: two of one id may be unrelated."""
        if len(paths) > 1:
            raise Refusal(
                "ambiguous",
                f"{self.label} has {len(paths)} threads with the id {thread}: {', '.join(paths)}.",
                {"kind": "keep_one_copy"},
            )
        return paths[0]


@remembered
def _list_folder(store: Store, folder: str) -> tuple[dict[str, os.stat_result], list[str]]:
    warnings: list[str] = []
    return folders.entries(store.tree, folder, warnings), warnings


def _is_relaunch(process: Process, table: ProcessTable) -> bool:
    parent = table.by_pid.get(process.parent)
    # pi erases its arguments, so there equal ones prove nothing.
    return parent is not None and len(parent.argv) > 1 and program(parent)[1] == program(process)[1]
