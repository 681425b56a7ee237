"""Copilot CLI: `session-state/<id>/`, with a summary in `workspace.yaml` and the conversation in `events.jsonl`."""

from __future__ import annotations

import json
import os
import re
from typing import Iterator

from ...base.documents import Json
from ...system.processes import Process, ProcessTable
from .. import jsonl
from ..argv import option, program
from ..base import Doubt, Evidence, Footprint, Parcel, Sighting, Summary, Writer
from ..plain import ID, PlainStore
from ..transcript import Item
from ..values import UUID, dig, mtime_ms, name, stamp, time_ms, title

# A top-level key, with its value and that value's indented or blank lines.
YAML_ENTRY = re.compile(r"^(\w+):(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)


class CopilotStore(PlainStore):
    harness = "copilot"
    label = "Copilot CLI"
    variables = ("COPILOT_HOME",)

    def locate(self) -> str:
        return self.setting("COPILOT_HOME", ".copilot")

    @classmethod
    def is_harness(cls, process: Process) -> bool:
        path = program(process)[0]
        return os.path.basename(path) == "copilot" or "/@github/copilot/" in path

    def _folder(self, thread: str) -> str:
        return f"{self.path}/session-state/{thread}"

    def _ids(self, warnings: list[str]) -> list[str]:
        return list(filter(ID.fullmatch, self.entries(f"{self.path}/session-state", warnings)))

    def _sighting(self, thread: str, warnings: list[str]) -> Sighting | None:
        files = self.entries(self._folder(thread), warnings)
        workspace, events = files.get("workspace.yaml"), files.get("events.jsonl")
        if workspace is None:
            if events and events.st_size:
                warnings.append(f"{self._folder(thread)} is left out, since it has lost its workspace.yaml.")
            elif thread.endswith(".jsonl"):
                warnings.append(f"{self._folder(thread)} is left out: it is from an early Copilot CLI.")
            return None
        return Sighting(stamp(workspace, events), mtime_ms(events or workspace))

    def scan(self, warnings: list[str]) -> dict[str, Sighting]:
        found = ((thread, self._sighting(thread, warnings)) for thread in self._ids(warnings))
        return {thread: seen for thread, seen in found if seen}

    def sight(self, thread: str) -> Sighting | None:
        return self._sighting(thread, []) if ID.fullmatch(thread) else None

    def _load(self, thread: str) -> tuple[dict[str, str], bytes, bool]:
        """The workspace's keys, the start of the events, and whether both are in a known format."""
        folder = self._folder(thread)
        raw = self.contents(f"{folder}/workspace.yaml").decode("utf-8", "replace")
        workspace = {key: _scalar(value.strip()) for key, value in YAML_ENTRY.findall(raw)}
        events = self.contents(f"{folder}/events.jsonl", jsonl.WINDOW)
        version = dig(next(jsonl.first_with(events, b'"session.start"'), None), "data", "version")
        return workspace, events, "id" in workspace and version in (None, 1)

    def summarise(self, thread: str, sighting: Sighting) -> Summary:
        from .conversation import typed_text

        workspace, events, is_known = self._load(thread)
        prompt = self.first_prompt(f"{self._folder(thread)}/events.jsonl", b'"user.message"', typed_text)
        updated = self._last_message_ms(thread) if events else None
        updated = updated or time_ms(workspace.get("updated_at")) or sighting.changed_ms
        return Summary(
            title=title(workspace.get("name") or workspace.get("summary") or prompt),
            directory=name(workspace.get("cwd")),
            branch=name(workspace.get("branch")),
            created_ms=time_ms(workspace.get("created_at")) or updated,
            updated_ms=updated,
            file=f"{self._folder(thread)}/events.jsonl",
            empty=prompt is None and len(events) < jsonl.WINDOW,
            damage=None if is_known else self.unknown_format(self._folder(thread)).message,
        )

    def _last_message_ms(self, thread: str) -> int | None:
        with self.tree.open(f"{self._folder(thread)}/events.jsonl") as file:
            events = (event for event in jsonl.tail(file) if not str(event.get("type")).startswith("session."))
            return time_ms(dig(next(events, None), "timestamp"))

    def read(self, thread: str, sighting: Sighting, cursor: Json | None) -> Iterator[Item]:
        from ..replay import replay
        from .conversation import read_events

        path = f"{self._folder(thread)}/events.jsonl"
        if not self.tree.stat(path):
            yield from replay(cursor)
            return
        with self.tree.open(path) as file:
            yield from read_events(file, cursor)

    def evidence(self, table: ProcessTable) -> Evidence:
        """A writer keeps `inuse.<pid>.hold` open, but on a resumed thread only from its first prompt."""
        found = Evidence([], [])
        for process in self.users(table):
            held = [os.path.basename(each) for each in self.open_folders(process, "session-state", r"inuse\.\d+\.hold")]
            found.writers.extend(Writer(thread, process, current=thread == held[0]) for thread in held)
            if held:
                continue
            named = self._resolve(option(program(process)[1], "-r", "--resume", "--session-id"))
            if named:
                found.writers.append(Writer(named, process, "argv"))
            else:
                found.doubts.extend(self._opened_since(process))
        return found

    def _resolve(self, word: str | None) -> str | None:
        """`--resume` also takes the start of an id, or a name."""
        if word is None or UUID.fullmatch(word):
            return word
        matches = [thread for thread in self._ids([]) if thread.startswith(word)]
        return matches[0] if len(matches) == 1 else None

    def _opened_since(self, process: Process) -> Iterator[Doubt]:
        """Copilot notes each thread that it opens, but not in which process, and a note outlives its process."""
        reason = f"Copilot CLI (pid {process.pid}) may have it open, and would show that only at its next prompt"
        for thread, note in self.document(f"{self.path}/open-sessions-state.json").items():
            noted_ms = max(time_ms(dig(note, key)) or 0 for key in ("openedAt", "refreshedAt"))
            if noted_ms >= process.started_ms:
                yield Doubt(reason, thread=thread)

    def watched_folders(self) -> list[str]:
        return [self.path, f"{self.path}/session-state"]

    def footprint(self, thread: str) -> Footprint:
        self.require(thread)
        if not self._load(thread)[2]:
            raise self.unknown_format(self._folder(thread))
        ids = ("logs", "open-sessions-state.json", "sidebar-sessions-state", "session-state/.session-operation-locks")
        kept = {
            f"{self.path}/session-store.db": "the text of its turns",
            f"{self.path}/command-history-state.json": "its prompts",
            **{f"{self.path}/{each}": "its id" for each in ids},
        }
        return Footprint([thread], [self._folder(thread)], [], [], self.remains(kept))

    def adapt(self, parcel: Parcel, thread: str, directory: str, notes: Json) -> Parcel:
        from ..parcels import own_name, part, rewrite

        def relocate(raw: bytes) -> bytes:
            entries = YAML_ENTRY.finditer(os.fsdecode(raw))
            kept = [entry.group().rstrip("\n") for entry in entries if entry.group(1) not in ("cwd", "git_root")]
            return os.fsencode("\n".join([*kept, f"cwd: {json.dumps(directory, ensure_ascii=False)}\n"]))

        for index in range(len(parcel.paths)):
            folder = part(parcel, index)
            rewrite(f"{folder}/workspace.yaml", relocate)
            for leftover in os.listdir(folder):
                if re.fullmatch(r"inuse\.\d+\.(lock|hold)", leftover):  # Its pid means nothing here.
                    os.unlink(f"{folder}/{leftover}")
        return parcel._replace(paths=[self._folder(own_name(path)) for path in parcel.paths])


def _scalar(value: str) -> str:
    """A YAML scalar in the styles that Copilot writes. Line breaks become spaces."""
    lines = [line.strip() for line in value.split("\n")]
    if re.fullmatch(r"[|>][+\-\d]{0,2}", lines[0]):
        return " ".join(lines[1:])
    value = " ".join(lines)
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        try:
            return str(json.loads(value, strict=False))
        except ValueError:
            return value.strip('"')
    return "" if value in ("null", "~") else value


STORE = CopilotStore
