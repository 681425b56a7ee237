"""Prompts parked for a thread. A prompt's state is the end of its file name, so each step is one atomic rename.

parked -> sending -> sent -> done, or to failed, doubt or cancelled. None is sent twice: one goes back to parked only
if its Enter was never typed. From sending on, the state's file holds a note of when that began.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ..base.documents import Json, encode
from ..base.durable import read_document, sync_to_disk
from ..base.state import now_ms
from ..places.place import Place
from .queue_folder import queue_folder

OPEN_STATES = ("parked", "sending", "sent")
FILE_NAME = re.compile(r"(\d{10})-([\w-]{1,80})\.(parked|sending|sent|done|failed|doubt|cancelled)\Z", re.ASCII)


class Prompt(NamedTuple):
    number: int
    id: str
    state: str

    def file(self, ending: str | None = None) -> str:
        return f"{self.number:010}-{self.id}.{ending or self.state}"


class PromptQueue:
    def __init__(self, place: Place, store_key: str, thread: str) -> None:
        self.tree = place.tree
        self.folder = queue_folder(place, store_key, thread)

    def all(self) -> list[Prompt]:
        matches = filter(None, map(FILE_NAME.match, self.tree.scan(self.folder)))
        return sorted(Prompt(int(match[1]), match[2], match[3]) for match in matches)

    def next_parked(self) -> Prompt | None:
        return next((prompt for prompt in self.all() if prompt.state == "parked"), None)

    def read(self, prompt: Prompt) -> Json:
        """Its text, its client, and the command that runs it as a headless turn. Written before the state file."""
        return read_document(self.tree, self.path(prompt, "json")) or {}

    def path(self, prompt: Prompt, ending: str) -> str:
        return f"{self.folder}/{prompt.file(ending)}"

    def begin(self, parked: Prompt) -> Prompt | None:
        """Makes a prompt `sending`, with the time from which a transcript may hold it."""
        self.write_note(parked, {"v": 1, "sinceMs": now_ms()})
        return self.advance(parked, "sending")

    def read_note(self, prompt: Prompt) -> Json:
        return read_document(self.tree, self.path(prompt, prompt.state)) or {}

    def write_note(self, prompt: Prompt, note: Json) -> None:
        """In place, since a new file could bring back a state that was just left. A lost note only leaves doubt."""
        with suppress(OSError), open(self.tree.open_fd(self.path(prompt, prompt.state), os.O_WRONLY), "wb") as file:
            file.write(encode(note))
            file.truncate()

    def advance(self, prompt: Prompt, state: str) -> Prompt | None:
        """None if another changed its state first."""
        with self.tree.folder(self.folder) as folder:
            try:
                os.rename(prompt.file(), prompt.file(state), src_dir_fd=folder, dst_dir_fd=folder)
            except FileNotFoundError:
                return None
            sync_to_disk(folder)
        return prompt._replace(state=state)
