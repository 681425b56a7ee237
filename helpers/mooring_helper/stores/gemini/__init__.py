"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, with subagent threads in `chats/<parent id>/`."""

from __future__ import annotations

import os
import re
import stat
import time
from typing import Iterable, Iterator, NamedTuple

from ...base.documents import Json, encode
from ...base.durable import read_document, write_document
from ...system.processes import Process, ProcessTable
from ..argv import option, program
from ..base import Evidence, Footprint, LoginFile, MoveNeeds, Parcel, Sighting, Summary, Writer
from ..plain import ID, PlainStore
from ..transcript import Item
from ..values import UUID, dig, mtime_ms, stamp, time_ms
from . import projects

SESSION_ID = re.compile(rb'"sessionId": ?"([^"]+)"')
PERIOD_MS = {"h": 3_600_000, "d": 86_400_000, "w": 7 * 86_400_000, "m": 30 * 86_400_000}
START_UP_S = 60
SWEPT_TOO = "Move it away: Gemini's clean-up deletes such a file with every other whose name ends in the same id."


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
    login_file = LoginFile("GEMINI_CLI_HOME", ".", ".gemini/oauth_creds.json")
    shows_threads = False

    def locate(self) -> str:
        return os.path.join(self.setting("GEMINI_CLI_HOME"), ".gemini")

    def accept_login(self) -> None:
        """Settings that exist are left alone, since they may have comments, or choose another way to log in."""
        path = f"{self.path}/settings.json"
        if read_document(self.tree, path) is None:
            write_document(self.tree, path, {"security": {"auth": {"selectedType": "oauth-personal"}}})

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        path = program(process)[0]
        return os.path.basename(path) == "gemini" or "/@google/gemini-cli/" in path

    def _chats(self, warnings: list[str], thread: str = "") -> Iterator[Chat]:
        """Every subagent's file, and every other one; given `thread`, only those whose name allows that id."""
        for project in projects.folders(self, warnings):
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
                        warnings.append(f"{self.unknown_format(path).message} {SWEPT_TOO}")
                elif entry.endswith((".json", ".jsonl")) and not thread:
                    warnings.append(f"{path} is left out, since Gemini CLI would not find a thread of that name.")

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        return self._sightings(self._chats(warnings), warnings)

    def sight(self, thread: str) -> Sighting | None:
        return self._sightings(self._copies(thread), []).get(thread)

    def _copies(self, thread: str) -> list[Chat]:
        return [chat for chat in self._chats([], thread) if chat.thread == thread]

    def _sightings(self, chats: Iterable[Chat], warnings: list[str]) -> dict[str, Sighting]:
        copies: dict[str, list[Chat]] = {}
        for chat in chats:
            copies.setdefault(chat.thread, []).append(chat)
        retention = self._retention_ms() if copies else None
        chosen = (self._choose(each, warnings) if len(each) > 1 else each[0] for each in copies.values())
        return {
            chat.thread: Sighting(f"{stamp(chat.status)}/{retention}", mtime_ms(chat.status), (chat, retention))
            for chat in chosen
        }

    def _choose(self, copies: list[Chat], warnings: list[str]) -> Chat:
        """The file that a resume loads. Resuming converts a legacy one, and makes an empty twin while it starts."""
        filled = [chat for chat in copies if self.tree.stat(chat.path) and not self._outline(chat).get("empty")]
        for chat in copies:
            if filled and chat not in filled and time.time() - chat.status.st_mtime > START_UP_S:
                warnings.append(f"{chat.path} is an empty twin of a thread, left by an interrupted resume. {SWEPT_TOO}")
        return max(filled or copies, key=lambda chat: (chat.path.endswith(".jsonl"), chat.status.st_mtime_ns))

    def _outline(self, chat: Chat) -> Json:
        from .conversation import outline

        with self.tree.open(chat.path) as file:
            return outline(file, chat.path.endswith(".json"))

    def _retention_ms(self) -> int | None:
        retention = dig(self.document(f"{self.path}/settings.json"), "general", "sessionRetention")
        age = re.fullmatch(r"([1-9]\d{0,4})([hdwm])", str(dig(retention, "maxAge") or "30d"))
        return int(age.group(1)) * PERIOD_MS[age.group(2)] if age and dig(retention, "enabled") is not False else None

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        chat, retention = _hint(sighting)
        facts = self._outline(chat)
        touched = time_ms(facts.get("lastUpdated")) or sighting.changed_ms
        return Summary(
            title=facts.get("title"),
            directory=projects.directory_of(self, chat.project),
            branch=None,
            created_ms=time_ms(facts.get("startTime")) or touched,
            updated_ms=time_ms(facts.get("lastMessage")) or touched,
            file=chat.path,
            kind="subagent" if chat.parent or facts.get("kind") == "subagent" else "interactive",
            empty=bool(facts.get("empty")),
            parent=chat.parent,
            swept_ms=touched + retention if retention and not chat.parent and not facts.get("empty") else None,
        )

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        from .conversation import read_chat

        path = _hint(sighting)[0].path
        with self.tree.open(path) as file:
            yield from read_chat(file, path.endswith(".json"), cursor)

    def made_since(self, directory: str, since_ms: int) -> list[str]:
        """A copy that `--session-file` has written counts once it is loaded. A prompt before then would miss it."""
        made = super().made_since(directory, since_ms)
        return [thread for thread in made if not self._outline(_hint(self.require(thread))[0])["importing"]]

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
        folders = sorted({chat.project for chat in own})
        for project, each in ((project, each) for project in folders for each in threads):
            extras = [f"chats/{each}", f"logs/session-{each}.jsonl", f"tool-outputs/session-{each}"]
            # Under any other id, this could be a folder of the project's, such as `chats`.
            extras += [each] if UUID.fullmatch(each) else []
            paths += self.existing(*(f"{project}/{extra}" for extra in extras))
        return Footprint(threads, paths, [], [], self.remains({f"{each}/logs.json": "its prompts" for each in folders}))

    def freshen(self, thread: str) -> None:
        """Gemini sweeps by the `lastUpdated` in a file. A thread with half its time left stays as it is."""
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        half_ms = (self._retention_ms() or 0) / 2
        if not half_ms:
            return
        for chat in self._copies(thread):
            if time.time() * 1000 - (time_ms(self._outline(chat).get("lastUpdated")) or 0) < half_ms:
                continue
            with os.fdopen(self.tree.open_fd(chat.path, os.O_RDWR), "r+b") as file:
                if chat.path.endswith(".jsonl"):
                    file.seek(-1, os.SEEK_END)
                    torn = b"" if file.read(1) == b"\n" else b"\n"
                    file.write(torn + encode({"$set": {"lastUpdated": now}}) + b"\n")
                else:
                    old = re.search(rb'"lastUpdated": ?"([^"]{24})"', file.read(4096))
                    if old:
                        os.pwrite(file.fileno(), now.encode(), old.start(1))

    def move_needs(self, thread: str) -> MoveNeeds:
        return MoveNeeds([], {"store": self.path})

    def adapt(self, parcel: Parcel, thread: str, directory: str, notes: Json) -> Parcel:
        from ..parcels import misfit, own_name, part

        project = projects.folder_for(self, directory)
        paths: list[str | None] = []
        for path in parcel.paths:
            inside = (path or "")[len(f"{notes.get('store')}/tmp/") :].split("/")[1:]
            if not 1 <= len(inside) <= 3:
                raise misfit(path)
            destination = "/".join([project, *map(own_name, inside)])
            # Two project folders can hold copies of one file.
            paths.append(None if destination in paths else destination)
        if self.tree.stat(f"{project}/{projects.MARKER}"):
            return parcel._replace(paths=paths)
        with open(part(parcel, len(paths)), "wb") as marker:
            marker.write(os.fsencode(directory))
        return parcel._replace(paths=[*paths, f"{project}/{projects.MARKER}"])


def _hint(sighting: Sighting) -> tuple[Chat, int | None]:
    assert isinstance(sighting.hint, tuple)
    return sighting.hint[0], sighting.hint[1]


STORE = GeminiStore
