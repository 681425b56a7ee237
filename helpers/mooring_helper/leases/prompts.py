"""Prompts parked for a thread. A prompt's state is the end of its file name, so each step is one atomic rename.

parked -> sending -> sent -> done, or to failed, doubt or cancelled. None is sent twice: one goes back to parked only
if its harness ended before Enter was typed.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..base.documents import Json
from ..base.durable import read_document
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

    def advance(self, prompt: Prompt, state: str) -> Prompt | None:
        """None if another changed its state first."""
        with self.tree.folder(self.folder) as folder:
            try:
                os.rename(prompt.file(), prompt.file(state), src_dir_fd=folder, dst_dir_fd=folder)
            except FileNotFoundError:
                return None
            os.fsync(folder)
        return prompt._replace(state=state)
