"""Grok: `sessions/<encoded directory>/<id>/`, a folder for each thread, with subagent threads beside their parents."""

from __future__ import annotations

import os
import re
import stat
from typing import Iterator

from ...base.documents import Json
from ...base.errors import Refusal
from ...system.processes import Process, ProcessTable
from ..argv import has_flag, option, program
from ..base import Evidence, Footprint, Parcel, Sighting, Summary, Writer
from ..plain import ID, PlainStore
from ..transcript import Item
from ..values import UUID, dig, mtime_ms, name, stamp, time_ms, title

PROGRAM = re.compile(r"grok(-native|-\d[\w.-]*)?")
MAX_GROUP_NAME = 255


class GrokStore(PlainStore):
    harness = "grok"
    label = "Grok"
    variables = ("GROK_HOME",)
    _parents: dict[str, str] | None = None

    def locate(self) -> str:
        return self.setting("GROK_HOME", ".grok")

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        """By its executable too, since the installer also links it as `agent`."""
        paths = (program(process)[0], process.executable or "")
        return any(PROGRAM.fullmatch(os.path.basename(path)) for path in paths)

    def _groups(self, warnings: list[str]) -> list[str]:
        entries = self.entries(f"{self.path}/sessions", warnings)
        return [f"{self.path}/sessions/{group}" for group, status in entries.items() if stat.S_ISDIR(status.st_mode)]

    def _folders(self, warnings: list[str]) -> Iterator[str]:
        for group in self._groups(warnings):
            for thread, status in self.entries(group, warnings).items():
                if stat.S_ISDIR(status.st_mode) and ID.fullmatch(thread):
                    yield f"{group}/{thread}"

    def _copies(self, thread: str) -> list[str]:
        folders = (f"{group}/{thread}" for group in self._groups([]) if ID.fullmatch(thread))
        return [folder for folder in folders if self._sighting(folder, [])]

    def _sighting(self, folder: str, warnings: list[str]) -> Sighting | None:
        try:
            summary, updates = self.tree.stat(f"{folder}/summary.json"), self.tree.stat(f"{folder}/updates.jsonl")
        except OSError as error:
            warnings.append(f"{folder} cannot be read: {error.strerror}")
            return None
        if summary is None:
            if updates and updates.st_size:
                warnings.append(f"{folder} is left out, since it has lost its summary.json.")
            return None
        return Sighting(stamp(summary, updates), max(mtime_ms(summary), mtime_ms(updates or summary)), folder)

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        self._parents = None
        sightings = filter(None, (self._sighting(folder, warnings) for folder in self._folders(warnings)))
        return self.newest(((os.path.basename(str(seen.hint)), seen) for seen in sightings), warnings)

    def sight(self, thread: str) -> Sighting | None:
        sightings = filter(None, (self._sighting(folder, []) for folder in self._copies(thread)))
        return self.newest(((thread, seen) for seen in sightings), []).get(thread)

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        folder = str(sighting.hint)
        saved = self.document(f"{folder}/summary.json")
        kind = name(saved.get("session_kind")) or ""
        is_subagent = kind.startswith("subagent")
        updated = time_ms(saved.get("last_active_at")) or time_ms(saved.get("updated_at")) or sighting.changed_ms
        heading = title(saved.get("generated_title")) or title(saved.get("session_summary"))
        return Summary(
            title=heading or self._first_prompt(folder),
            directory=self._directory(os.path.dirname(folder)) or name(dig(saved, "info", "cwd")),
            branch=name(saved.get("head_branch")),
            created_ms=time_ms(saved.get("created_at")) or updated,
            updated_ms=updated,
            file=f"{folder}/updates.jsonl",
            kind="subagent" if is_subagent else "headless" if kind == "headless" else "interactive",
            archived=saved.get("hidden") is True and kind != "subagent",
            empty=saved.get("num_messages") == 0,
            parent=self._parent(thread) if kind == "subagent" else None,
            damage=None if _is_known(saved) else self.unknown_format(f"{folder}/summary.json").message,
        )

    def _first_prompt(self, folder: str) -> str | None:
        from .conversation import typed_text

        return title(self.first_prompt(f"{folder}/updates.jsonl", b'"user_message_chunk"', typed_text))

    def _directory(self, group: str) -> str | None:
        """Grok goes by the group, whatever the summary says."""
        from urllib.parse import unquote

        encoded = os.path.basename(group)
        return name(unquote(encoded) if encoded.startswith("%2F") else os.fsdecode(self.contents(f"{group}/.cwd")))

    def _children(self, folder: str) -> list[str]:
        """A link must name its owner, so that a copy of it in a fork claims nothing."""
        links = filter(ID.fullmatch, self.entries(f"{folder}/subagents", []))
        owners = {link: self.document(f"{folder}/subagents/{link}/meta.json") for link in links}
        return sorted(
            link for link, meta in owners.items() if meta.get("parent_session_id") == os.path.basename(folder)
        )

    def _parent(self, thread: str) -> str | None:
        if self._parents is None:
            folders = self._folders([])
            self._parents = {child: os.path.basename(each) for each in folders for child in self._children(each)}
        return self._parents.get(thread)

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        from ..replay import replay
        from .conversation import read_updates

        saved, path = self.document(f"{sighting.hint}/summary.json"), f"{sighting.hint}/updates.jsonl"
        if not self.tree.stat(path):
            yield from replay(cursor)
            return
        with self.tree.open(path) as file:
            yield from read_updates(file, saved, cursor)

    def evidence(self, table: ProcessTable) -> Evidence:
        """A writer keeps the thread's `events.jsonl` open. Its command line counts only until it has opened one."""
        writers = []
        for process in self.users(table):
            args, folders = program(process)[1], self.open_folders(process, "sessions/[^/]+", r"events\.jsonl")
            children = {child for folder in folders for child in self._children(folder)}
            threads = [os.path.basename(folder) for folder in folders]
            current = next((thread for thread in threads if thread not in children), None)
            shared = args[:2] == ["agent", "leader"]
            writers += [Writer(thread, process, current=thread == current, shared=shared) for thread in threads]
            named = option(args, "-s", "--session-id")
            named = named or (None if has_flag(args, "--fork-session") else option(args, "-r", "--resume"))
            if named and UUID.fullmatch(named) and not threads:
                writers.append(Writer(named, process, "argv"))
        return Evidence(writers, [])

    def watched_folders(self) -> list[str]:
        return [self.path]  # `active_sessions.json` is too lossy to be evidence, but changes with each switch.

    def footprint(self, thread: str) -> Footprint:
        self.require(thread)
        threads, folders = [thread], []
        for each in threads:
            folder = self.only_copy(each, self._copies(each))
            if not _is_known(self.document(f"{folder}/summary.json")):
                raise self.unknown_format(f"{folder}/summary.json")
            folders.append(folder)
            threads += [child for child in self._children(folder) if child not in threads and self._copies(child)]
        kept = {
            f"{os.path.dirname(folders[0])}/prompt_history.jsonl": "its prompts",
            f"{self.path}/sessions/session_search.sqlite": "its prompts",
            f"{self.path}/logs": "parts of its text",
        }
        return Footprint(threads, folders, [], [], self.remains(kept))

    def adapt(self, parcel: Parcel, thread: str, directory: str, notes: Json) -> Parcel:
        from ..parcels import own_name, part, rewrite_json

        def relocate(saved: Json) -> Json:
            if not _is_known(saved):
                raise self.unknown_format("The thread's summary.json")
            return {**saved, "info": {**saved["info"], "cwd": directory}, "grok_home": self.path}

        group = self._group_for(directory)
        for index in range(len(parcel.paths)):
            rewrite_json(f"{part(parcel, index)}/summary.json", relocate)
        return parcel._replace(paths=[f"{group}/{own_name(path)}" for path in parcel.paths])

    def _group_for(self, directory: str) -> str:
        from urllib.parse import quote

        encoded = quote(os.fsencode(directory), safe="")
        if len(encoded) <= MAX_GROUP_NAME:
            return f"{self.path}/sessions/{encoded}"
        for group in self._groups([]):
            if self._directory(group) == directory:
                return group
        raise Refusal(
            "refused",
            f"Grok names the folder for a path as long as {directory} by a hash of its own.",
            {"kind": "start_in_directory", "harness": "Grok"},
        )


def _is_known(summary: Json) -> bool:
    return isinstance(summary.get("info"), dict) and summary.get("chat_format_version") in (None, 0, 1)


STORE = GrokStore
