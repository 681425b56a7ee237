"""oh-my-pi: pi's files, with a title before the header, and beside each a folder for its subagents and outputs."""

from __future__ import annotations

import os
import re
import stat
from typing import Iterator

from ...base.documents import Json, parse_object
from ...system.processes import Process, ProcessTable
from .. import jsonl
from ..argv import has_flag, option, program
from ..base import Evidence, Footprint, MoveNeeds, Parcel, Sighting, Summary, Writer
from ..pi import AGENT_DIR, SESSION_DIR, TITLE_LINE, PiStore, dashed, id_in_name
from ..plain import ID
from ..transcript import Entry, Item, Origin
from ..values import UUID, dig, mtime_ms, name, stamp, title

BLOB = re.compile(rb"blob:sha256:([0-9a-f]{64})")
EDITED_FILE = re.compile(r"^\[(.{1,4096})#[0-9A-Fa-f]{4}\]$", re.MULTILINE)  # Heads a section of an edit.
MAX_SUBAGENT_DEPTH = 4
CLOCK_SLACK_MS = 50  # The times of files and of processes are both kept in ticks.


class OmpStore(PiStore):
    harness = "omp"
    label = "oh-my-pi"
    variables = (
        AGENT_DIR,
        SESSION_DIR,
        "PI_CONFIG_DIR",
        "OMP_PROFILE",
        "PI_PROFILE",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
    )
    login_file = None  # Its logins are rows of a database.
    shows_threads = True

    def locate(self) -> str:
        profile = self.env.get("OMP_PROFILE") or self.env.get("PI_PROFILE") or "default"
        inner = "" if profile == "default" else f"/profiles/{profile}"
        self.root = self.setting("PI_CONFIG_DIR", ".omp") + inner
        usual = f"{self.root}/agent"
        agent = usual if inner else self.setting(AGENT_DIR, usual)

        def kept_in(variable: str) -> str:
            """It uses an XDG folder only once the user has had it made."""
            moved = f"{self.setting(variable)}/omp{inner}"
            return moved if agent == usual and variable in self.env and self.tree.stat(moved) else agent

        self.data, self.state = kept_in("XDG_DATA_HOME"), kept_in("XDG_STATE_HOME")
        self.is_flat = self.env.get(SESSION_DIR, "").startswith("/")
        self.is_shared = self.is_flat or agent != usual
        return self.setting(SESSION_DIR) if self.is_flat else f"{self.data}/sessions"

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        path = program(process)[0]
        return os.path.basename(path) == "omp" or "/@oh-my-pi/pi-coding-agent/" in path

    def owns(self, path: str) -> bool:
        """Early releases wrote no title, so where pi may write too their files pass for pi's."""
        return not self.is_shared or not super().owns(path)

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        found = super().scan(warnings)
        children = [child for seen in found.values() for child in self._subagents(str(seen.hint), warnings)]
        return {**dict(children), **found}

    def sight(self, thread: str) -> Sighting | None:
        return super().sight(thread) or (self.scan([]).get(thread) if _is_subagent(thread) else None)

    def _subagents(self, path: str, warnings: list[str], depth: int = 0) -> Iterator[tuple[str, Sighting]]:
        folder = _folder(path)
        for entry, status in self.entries(folder, warnings).items():
            if stat.S_ISREG(status.st_mode) and entry.endswith(".jsonl") and depth < MAX_SUBAGENT_DEPTH:
                child = f"{folder}/{entry}"
                if ID.fullmatch(self._id_of(child)):
                    yield self._id_of(child), Sighting(stamp(status), mtime_ms(status), child)
                    yield from self._subagents(child, warnings, depth + 1)

    def _id_of(self, path: str) -> str:
        """A subagent is named after its place, since a fork copies its source's subagents with their ids."""
        parts = _folder(path).split("/")
        for at, part in enumerate(parts):
            thread = id_in_name(f"{part}.jsonl")
            if thread:
                return ".".join([thread, *parts[at + 1 :]])
        return name(self.header(path).get("id")) or ""

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        summary, path = super().summarise(thread, sighting), str(sighting.hint)
        headings = (title(record.get("title")) for record in jsonl.first_with(self.contents(path, 4096), b'"title"'))
        summary = summary._replace(title=next(filter(None, headings), summary.title))
        return summary._replace(kind="subagent", parent=self._parent(path)) if _is_subagent(thread) else summary

    def _parent(self, path: str) -> str:
        return self._id_of(f"{os.path.dirname(path)}.jsonl")

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        """A subagent's header names its parent in the way that a fork's names its source."""
        for item in super().read(thread, sighting, cursor):
            if isinstance(item, Entry) and item.tool == "edit" and not item.files:
                yield item._replace(files=_edited_files(item))
            elif not (isinstance(item, Origin) and _is_subagent(thread)):
                yield item

    def evidence(self, table: ProcessTable) -> Evidence:
        """It notes each terminal's thread in a file. With no terminal, it mostly has the transcript open."""
        found = Evidence([], [])
        inside = f"{self.tree.real_path(self.path)}/"
        for process in self.users(table):
            current = self._thread_on_terminal(process)
            files = (path for path in process.open_files.values() if path.startswith(inside))
            opened = {self._id_of(path) for path in files if path.endswith(".jsonl")}
            threads = filter(ID.fullmatch, sorted({current, *opened}))
            found.writers.extend(
                Writer(each, process, current=each == current if current else not _is_subagent(each))
                for each in threads
            )
            if current:
                continue
            args = program(process)[1]
            named = option(args, "-r", "--resume", "--session") or ""
            named = id_in_name(os.path.basename(named)) or named
            if UUID.fullmatch(named) and not has_flag(args, "--fork"):
                found.writers.append(Writer(named, process, "argv"))
            elif not opened:
                found.doubts.append(self.doubt(process))
        return found

    def _thread_on_terminal(self, process: Process) -> str:
        """Empty if the process has no terminal, or the note is an earlier process's."""
        terminal = process.open_files.get(0, "")
        if not terminal.startswith(("/dev/pts/", "/dev/tty")):
            return ""
        state = OmpStore(self.tree, process.env.get("HOME") or self.home, process.env).state
        note = f"{state}/terminal-sessions/{dashed(terminal[len('/dev/') :])}"
        status = self.tree.stat(note)
        if not status or mtime_ms(status) < process.started_ms - CLOCK_SLACK_MS:
            return ""
        lines = os.fsdecode(self.contents(note)).split("\n")
        return self._id_of(lines[1]) if len(lines) > 2 else ""

    def watched_folders(self) -> list[str]:
        return [f"{self.state}/terminal-sessions"]

    def footprint(self, thread: str) -> Footprint:
        if _is_subagent(thread):
            raise self.part_of_parent(thread)
        own = super().footprint(thread)
        path = own.paths[0]
        kept = {
            f"{self.data}/history.db": "its prompts and its title",
            f"{self.root}/logs": "parts of its text",
            f"{self.state}/terminal-sessions": "its id",
            **({f"{self.data}/blobs": "its images"} if self._blobs(path) else {}),
        }
        return own._replace(
            threads=[thread, *(child for child, _ in self._subagents(path, []))],
            paths=[path, *self.existing(_folder(path))],
            remains=self.remains(kept),
        )

    def _blobs(self, path: str) -> list[str]:
        """The images of a thread and its subagents. Each is named by its content, so any thread may need it."""
        hashes: set[bytes] = set()
        for each in [path, *(str(seen.hint) for _, seen in self._subagents(path, []))]:
            with self.tree.open(each) as file:
                for line, _ in jsonl.lines(file):
                    hashes.update(BLOB.findall(line))
        return self.existing(*(f"{self.data}/blobs/{each.decode()}" for each in sorted(hashes)))

    def move_needs(self, thread: str) -> MoveNeeds:
        return MoveNeeds(self._blobs(str(self.require(thread).hint)), {})

    def adapt(self, parcel: Parcel, thread: str, directory: str, notes: Json) -> Parcel:
        from ..parcels import own_name, part, rewrite_json, starts_with

        paths: list[str | None] = []
        for index, path in enumerate(parcel.paths):
            folder = f"{self.data}/blobs" if index in parcel.borrowed else self.folder_for(directory)
            paths.append(f"{folder}/{own_name(path)}")
        line = int(starts_with(part(parcel, 0), TITLE_LINE))
        rewrite_json(part(parcel, 0), lambda header: {**header, "cwd": directory}, line)
        return parcel._replace(paths=paths)

    def folder_for(self, directory: str) -> str:
        real = self.tree.real_path(directory)
        for prefix, base in (("", self.home), ("-tmp", "/tmp")):
            rest = os.path.relpath(real, self.tree.real_path(base))
            if not self.is_flat and not rest.startswith(".."):
                return f"{self.path}/{prefix or '-'}" if rest == "." else f"{self.path}/{prefix}-{dashed(rest)}"
        return super().folder_for(real)


def _edited_files(call: Entry) -> tuple[str, ...]:
    patch = dig(parse_object(call.text.encode("utf-8", "replace")), "input")
    return tuple(dict.fromkeys(EDITED_FILE.findall(patch))) if isinstance(patch, str) else ()


def _folder(path: str) -> str:
    return os.path.splitext(path)[0]


def _is_subagent(thread: str) -> bool:
    return "." in thread


STORE = OmpStore
