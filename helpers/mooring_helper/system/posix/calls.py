"""What a keeper does without Linux's calls."""

from __future__ import annotations

import os
from contextlib import suppress


def adopt_orphans() -> None:
    """Orphans go to launchd. `terminate.started_by` finds them by their environment."""


def return_large_blocks() -> None:
    """Only glibc needs to be told."""


def end_with_parent() -> None:
    """The harness gets HUP when its keeper dies, since the keeper leads the terminal's session."""


class FolderWatch:
    """Tells whether the files of some folders have changed. It has no descriptor to wait on, so it has to be asked."""

    fd: int | None = None
    ask_every_s: float | None = 0.1

    def __init__(self) -> None:
        self._folders: list[str] = []
        self._seen: set[tuple[str, int, int]] = set()

    def cover(self, folders: list[str]) -> None:
        self._folders = folders
        self._seen = self._files()

    def has_changed(self) -> bool:
        return self._files() != self._seen

    def _files(self) -> set[tuple[str, int, int]]:
        files: set[tuple[str, int, int]] = set()
        for folder in self._folders:
            with suppress(OSError), os.scandir(folder) as entries:
                files.update((entry.path, entry.stat().st_mtime_ns, entry.stat().st_size) for entry in entries)
        return files
