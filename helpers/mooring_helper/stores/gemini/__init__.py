"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, with subagent threads in `chats/<parent id>/`."""

from __future__ import annotations

import os
import re
import stat
import time
from typing import Iterator, NamedTuple

from ...documents import Json, encode
from ...processes import Process, ProcessTable
from ..argv import option, program
from ..base import Evidence, Footprint, Luggage, Parcel, Sighting, Summary, Writer
from ..plain import ID, PlainStore
from ..transcript import Item
from ..values import UUID, dig, mtime_ms, name, stamp, time_ms

SESSION_ID = re.compile(rb'"sessionId": ?"([^"]+)"')
PERIOD_MS = {"h": 3_600_000, "d": 86_400_000, "w": 7 * 86_400_000, "m": 30 * 86_400_000}
ROOT_FILE = ".project_root"


class Chat(NamedTuple):
    thread: str
    path: str
    project: str  # Its folder under `tmp`.
    parent: str | None
    status: os.stat_result


class GeminiStore(PlainStore):
    harness = "gemini"
    label = "Gemini CLI"
    variables = ("GEMINI_CLI_HOME",)
    shows_threads = False

    def locate(self) -> str:
        return os.path.join(self.setting("GEMINI_CLI_HOME"), ".gemini")

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        path = program(process)[0]
        return os.path.basename(path) == "gemini" or "/@google/gemini-cli/" in path

    def _projects(self, warnings: list[str]) -> list[str]:
        return [f"{self.path}/tmp/{slug}" for slug in self.entries(f"{self.path}/tmp", warnings)]

    def _chats(self, warnings: list[str], thread: str = "") -> Iterator[Chat]:
        """Every subagent's file, and every other one; given `thread`, only those whose name allows that id."""
        for project in self._projects(warnings):
            for entry, status in self.entries(f"{project}/chats", warnings).items():
                path = f"{project}/chats/{entry}"
                if stat.S_ISDIR(status.st_mode) and ID.fullmatch(entry):
                    for file, child_status in self.entries(path, warnings).items():
                        child, extension = os.path.splitext(file)
                        if extension in (".json", ".jsonl") and ID.fullmatch(child):
                            yield Chat(child, f"{path}/{file}", project, entry, child_status)
                elif entry.startswith("session-") and entry.endswith((".json", ".jsonl")) and thread[:8] in entry:
                    # The name holds only the start of the id, which two threads can share.
                    found = SESSION_ID.search(self.contents(path, 512))
                    if found and ID.fullmatch(os.fsdecode(found.group(1))):
                        yield Chat(found.group(1).decode(), path, project, None, status)
                    elif status.st_size:
                        warnings.append(self.unknown_format(path).message)

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        return self._sightings(self._chats(warnings))

    def sight(self, thread: str) -> Sighting | None:
        return self._sightings(chat for chat in self._chats([], thread) if chat.thread == thread).get(thread)

    def _sightings(self, chats: Iterator[Chat]) -> dict[str, Sighting]:
        """Of a thread's files the newest counts, and a legacy one only until resuming has converted it."""
        ordered = sorted(chats, key=lambda chat: (chat.path.endswith(".jsonl"), chat.status.st_mtime_ns))
        retention = self._retention_ms() if ordered else None
        return {
            chat.thread: Sighting(f"{stamp(chat.status)}/{retention}", mtime_ms(chat.status), (chat, retention))
            for chat in ordered
        }

    def _retention_ms(self) -> int | None:
        retention = dig(self.document(f"{self.path}/settings.json"), "general", "sessionRetention")
        age = re.fullmatch(r"([1-9]\d{0,4})([hdwm])", str(dig(retention, "maxAge") or "30d"))
        return int(age.group(1)) * PERIOD_MS[age.group(2)] if age and dig(retention, "enabled") is not False else None

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        from .conversation import outline

        chat, retention = _hint(sighting)
        with self.tree.open(chat.path) as file:
            facts = outline(file, chat.path.endswith(".json"))
        touched = time_ms(facts.get("lastUpdated")) or sighting.changed_ms
        return Summary(
            title=facts.get("title"),
            directory=self._directory(chat.project),
            branch=None,
            created_ms=time_ms(facts.get("startTime")) or touched,
            updated_ms=time_ms(facts.get("lastMessage")) or touched,
            file=chat.path,
            kind="subagent" if chat.parent or facts.get("kind") == "subagent" else "interactive",
            empty=bool(facts.get("empty")),
            parent=chat.parent,
            swept_ms=touched + retention if retention and not chat.parent and not facts.get("empty") else None,
        )

    def _directory(self, project: str) -> str | None:
        marked = name(os.fsdecode(self.contents(f"{project}/{ROOT_FILE}")).strip())
        if marked:
            return marked
        from hashlib import sha256  # Older releases named the folder by a hash of the directory.

        folder = os.path.basename(project)
        owners = (root for root, slug in self._registry().items() if folder in (slug, sha256(_bytes(root)).hexdigest()))
        return name(next(owners, None))

    def _registry(self) -> Json:
        projects = self.document(f"{self.path}/projects.json").get("projects")
        return projects if isinstance(projects, dict) else {}

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        from .conversation import read_chat

        path = _hint(sighting)[0].path
        with self.tree.open(path) as file:
            yield from read_chat(file, path.endswith(".json"), cursor)

    def evidence(self, table: ProcessTable) -> Evidence:
        users = self.users(table)
        named = ((option(program(each)[1], "-r", "--resume", "--session-id") or "", each) for each in users)
        writers = [Writer(thread, process, "argv") for thread, process in named if UUID.fullmatch(thread)]
        return Evidence(writers, [self.doubt(process) for process in users])

    def footprint(self, thread: str) -> Footprint:
        self.require(thread)
        chats = list(self._chats([], thread))
        threads = [thread]
        for parent in threads:
            threads += sorted({chat.thread for chat in chats if chat.parent == parent}.difference(threads))
        own = [chat for chat in chats if chat.thread in threads]
        paths = [chat.path for chat in own if chat.parent not in threads]
        projects = sorted({chat.project for chat in own})
        for project, each in ((project, each) for project in projects for each in threads):
            extras = [f"chats/{each}", f"logs/session-{each}.jsonl", f"tool-outputs/session-{each}"]
            # Under any other id, this could be a folder of the project's, such as `chats`.
            extras += [each] if UUID.fullmatch(each) else []
            paths += self.existing(*(f"{project}/{extra}" for extra in extras))
        logs = self.existing(*(f"{project}/logs.json" for project in projects))
        return Footprint(threads, paths, [], [], [f"{path} is shared, and keeps its prompts." for path in logs])

    def freshen(self, thread: str) -> None:
        """Gemini sweeps by the `lastUpdated` in a file. A thread with half its time left stays as it is."""
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        for chat in [chat for chat in self._chats([], thread) if chat.thread == thread]:
            seen = self._sightings(iter([chat]))[thread]
            swept_ms = self.summarise(thread, seen).swept_ms
            if swept_ms is None or swept_ms - time.time() * 1000 > (_hint(seen)[1] or 0) / 2:
                continue
            with os.fdopen(self.tree.open_fd(chat.path, os.O_RDWR), "r+b") as file:
                if chat.path.endswith(".jsonl"):
                    file.seek(-1, os.SEEK_END)
                    file.write(
                        (b"" if file.read(1) == b"\n" else b"\n") + encode({"$set": {"lastUpdated": now}}) + b"\n"
                    )
                else:
                    old = re.search(rb'"lastUpdated": ?"([^"]{24})"', file.read(4096))
                    if old:
                        os.pwrite(file.fileno(), now.encode(), old.start(1))

    def luggage(self, thread: str) -> Luggage:
        return Luggage([], {"store": self.path})

    def adapt(self, parcel: Parcel, thread: str, directory: str, notes: Json) -> Parcel:
        from ..parcels import misfit, own_name, part

        project = self._project_for(directory)
        paths: list[str | None] = []
        for path in parcel.paths:
            inside = (path or "")[len(f"{notes.get('store')}/tmp/") :].split("/")[1:]
            if not 1 <= len(inside) <= 3:
                raise misfit(path)
            destination = "/".join([project, *map(own_name, inside)])
            # Two project folders can hold copies of one file.
            paths.append(None if destination in paths else destination)
        if self.tree.stat(f"{project}/{ROOT_FILE}"):
            return parcel._replace(paths=paths)
        with open(part(parcel, len(paths)), "wb") as marker:
            marker.write(_bytes(directory))
        return parcel._replace(paths=[*paths, f"{project}/{ROOT_FILE}"], borrowed=[*parcel.borrowed, len(paths)])

    def _project_for(self, directory: str) -> str:
        """The folder that Gemini uses for a directory, or a free one, which it will recognise by its marker."""
        registry, projects = self._registry(), self._projects([])
        slug = str(registry.get(directory))
        registered = [f"{self.path}/tmp/{slug}"] if directory in registry and ID.fullmatch(slug) else []
        marked = [each for each in projects if self.contents(f"{each}/{ROOT_FILE}").strip() == _bytes(directory)]
        for project in registered + marked:
            if self._directory(project) == directory:
                return project
        taken = [*map(os.path.basename, projects), *self.entries(f"{self.path}/history", []), *registry.values()]
        stem = re.sub(r"[^a-z0-9]+", "-", os.path.basename(directory).lower()).strip("-") or "project"
        slugs = (f"{stem}-{number}" if number else stem for number in range(len(taken) + 1))
        return f"{self.path}/tmp/{next(each for each in slugs if each not in taken)}"


def _hint(sighting: Sighting) -> tuple[Chat, int | None]:
    assert isinstance(sighting.hint, tuple)
    return sighting.hint[0], sighting.hint[1]


def _bytes(path: str) -> bytes:
    return path.encode("utf-8", "replace")


STORE = GeminiStore
