"""Qwen Code: `projects/<slug>/chats/<id>.jsonl`, with subagent threads in `projects/<slug>/subagents/<id>/`."""

from __future__ import annotations

import os
import re
import stat
from typing import Iterator

from ...base.documents import Json
from ...system.processes import Process, ProcessTable
from ..argv import has_flag, option, program
from ..base import Evidence, Footprint, LoginFile, Parcel, Sighting, Summary, Writer
from ..plain import ID, PlainStore
from ..transcript import Item
from ..values import UUID, mtime_ms, name, stamp

SUBAGENT_FILE = re.compile(r"agent-(.+)\.jsonl")


class QwenStore(PlainStore):
    harness = "qwen"
    label = "Qwen Code"
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    login_file = LoginFile("QWEN_HOME", ".qwen", "oauth_creds.json")

    def locate(self) -> str:
        self.config = self.setting("QWEN_HOME", ".qwen")  # Its registry, plans and backups stay here.
        return self.setting("QWEN_RUNTIME_DIR", self.config)

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        path = program(process)[0]
        return os.path.basename(path) == "qwen" or bool(re.search(r"/qwen-code/(.*/)?cli(-entry)?\.js$", path))

    def projects(self, warnings: list[str]) -> list[str]:
        entries = self.entries(f"{self.path}/projects", warnings)
        return [f"{self.path}/projects/{slug}" for slug, status in entries.items() if stat.S_ISDIR(status.st_mode)]

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        found = []
        for project in self.projects(warnings):
            for folder in (f"{project}/chats", f"{project}/chats/archive"):
                for entry, status in self.entries(folder, warnings).items():
                    thread, extension = os.path.splitext(entry)
                    if extension == ".jsonl" and UUID.fullmatch(thread) and stat.S_ISREG(status.st_mode):
                        found.append((thread, _sighting(f"{folder}/{entry}", status)))
                    elif extension == ".jsonl" and not UUID.match(thread):
                        warnings.append(self.unknown_format(f"{folder}/{entry}").message)
            for parent in filter(UUID.fullmatch, self.entries(f"{project}/subagents", warnings)):
                found.extend(self.subagents(project, parent, warnings))
        return self.newest(found, warnings)

    def subagents(self, project: str, parent: str, warnings: list[str]) -> Iterator[tuple[str, Sighting]]:
        """Its own id for a subagent can come from the model, so it is unique only within the parent."""
        folder = f"{project}/subagents/{parent}"
        for entry, status in self.entries(folder, warnings).items():
            agent = SUBAGENT_FILE.fullmatch(entry)
            if agent and stat.S_ISREG(status.st_mode) and ID.fullmatch(f"{parent}.{agent[1]}"):
                yield f"{parent}.{agent[1]}", _sighting(f"{folder}/{entry}", status)

    def copies(self, thread: str) -> list[str]:
        """The transcripts of a top-level thread: one for each directory in which its id was used."""
        folders = [f"{project}/{chats}" for project in self.projects([]) for chats in ("chats", "chats/archive")]
        return self.existing(*(f"{folder}/{thread}.jsonl" for folder in folders))

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        from .conversation import outline

        path = str(sighting.hint)
        with self.tree.open(path) as file:
            summary = outline(file, sighting.changed_ms)
        parent, _, agent = thread.partition(".")
        is_damaged = summary.directory is None and not summary.empty
        summary = summary._replace(file=path, damage=self.unknown_format(path).message if is_damaged else None)
        if agent:
            return summary._replace(kind="subagent", parent=parent)
        # `/cd` takes the transcript to another project, and notes the new directory only beside it.
        later = name(self.document(f"{os.path.splitext(path)[0]}.runtime.json").get("work_dir"))
        has_moved = later and self.project_for(later) == self.project_of(path)
        return summary._replace(
            directory=later if has_moved else summary.directory, archived=os.path.dirname(path).endswith("/archive")
        )

    def project_for(self, directory: str) -> str:
        """It works on UTF-16 units, of which a character past U+FFFF takes two."""
        slug = re.sub("[^a-zA-Z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", directory)
        return f"{self.path}/projects/{slug}"

    def project_of(self, path: str) -> str:
        projects = f"{self.path}/projects/"
        return projects + path[len(projects) :].partition("/")[0]

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        from .conversation import read_chat

        with self.tree.open(str(sighting.hint)) as file:
            yield from read_chat(file, cursor)

    def evidence(self, table: ProcessTable) -> Evidence:
        """A terminal registers its current thread. Its command line counts only until it has."""
        found = Evidence([], [])
        for process in self.users(table):
            config = QwenStore(self.tree, process.env.get("HOME") or self.home, process.env).config
            entry = self.document(f"{config}/sessions/{process.pid}.json")
            is_current = str(entry.get("procStart")).endswith(f":{process.start_ticks}")
            thread = str(entry.get("sessionId"))
            if is_current and UUID.fullmatch(thread):
                found.writers.append(Writer(thread, process))
                if entry.get("kind") in (None, "tui"):
                    continue
            args = program(process)[1]
            named = option(args, "--session-id", "--sessionId")
            named = named or (None if has_flag(args, "--fork-session") else option(args, "-r", "--resume"))
            if named and UUID.fullmatch(named):
                found.writers.append(Writer(named, process, "argv"))
            else:
                doubt = self.doubt(process)
                is_server = args[:1] == ["serve"] or has_flag(args, "--acp")  # A server writes in any directory.
                found.doubts.append(doubt._replace(directory=None) if is_server else doubt)
        return found

    def watched_folders(self) -> list[str]:
        return [f"{self.config}/sessions"]

    def footprint(self, thread: str) -> Footprint:
        from . import belongings

        return belongings.footprint(self, thread)

    def adapt(self, parcel: Parcel, thread: str, directory: str, notes: Json) -> Parcel:
        from . import belongings

        return belongings.adapt(self, parcel, thread, directory)


def _sighting(path: str, status: os.stat_result) -> Sighting:
    """A rename changes only the `ctime`, and archiving is a rename."""
    return Sighting(f"{stamp(status)}.{status.st_ctime_ns:x}", mtime_ms(status), path)


STORE = QwenStore
