"""How runs ended: the exit status and the last screen, in a file for each run that outlasts the run's folder.

The file is named RUN.THREAD.json. For each other thread that the run had on screen there is one more, with no
content, so that purging any of them finds it.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Callable, Iterator, NamedTuple, Sequence

from ..base.documents import Json
from ..base.durable import read_document, write_document
from ..base.state import now_ms
from ..places.place import Place
from .records import Run

KEPT_FILES = 500
MAX_SCREEN = 20_000
FILE_NAME = re.compile(r"(r[0-9a-z]{8,40})\.([\w.+=-]{0,200})\.json\Z", re.ASCII)


class LastScreen(NamedTuple):
    text: str = ""
    rows: int | None = None
    cols: int | None = None
    partial: bool = False


class EndingFile(NamedTuple):
    run: str
    thread: str

    @property
    def name(self) -> str:
        return f"{self.run}.{self.thread}.json"


def write_ending(
    place: Place, run: Run, outcome: Json, screen: LastScreen, is_saved: bool, threads: Sequence[str] = ()
) -> None:
    """`is_saved` says that the store holds the run's thread, and `threads` are all that it has had on screen.

    The oldest endings of the place make room.
    """
    ending = {
        "v": 1,
        "store": run.store,
        "saved": is_saved,
        "directory": run.directory,
        "startedMs": run.started_ms,
        "endedMs": now_ms(),
        "status": outcome.get("status"),
        "reason": outcome.get("reason"),
        "screen": screen.text[-MAX_SCREEN:],
        "rows": screen.rows,
        "cols": screen.cols,
        "partial": screen.partial or len(screen.text) > MAX_SCREEN,
    }
    for thread in [*(one for one in threads if one != run.thread), run.thread]:
        name = EndingFile(run.id, thread).name
        if FILE_NAME.match(name):
            document = ending if thread == run.thread else {"v": 1, "store": run.store}
            write_document(place.tree, f"{_folder(place)}/{name}", document, sync=False)
    _remove_runs(place, {file.run for file in _list_files(place)[KEPT_FILES:]})


def has_ending(place: Place, run: Run) -> bool:
    return place.tree.stat(f"{_folder(place)}/{EndingFile(run.id, run.thread).name}") is not None


def read_endings(place: Place, is_wanted: Callable[[EndingFile], bool]) -> Iterator[Json]:
    """The newest first. A sandbox can write anything in these files, so whoever shows one checks it."""
    for file in filter(is_wanted, _list_files(place)):
        document = _read(place, file)
        if isinstance(document.get("screen"), str):
            yield {
                **document,
                "run": file.run,
                "thread": file.thread or None,
                "screen": document["screen"][-MAX_SCREEN:],
            }


def destroy_endings(place: Place, stores: Sequence[str], thread: str) -> None:
    """Of every run that had the thread on screen."""
    files = [file for file in _list_files(place) if file.thread == thread]
    _remove_runs(place, {file.run for file in files if _read(place, file).get("store", stores[0]) in stores})


def _list_files(place: Place) -> list[EndingFile]:
    found = place.tree.scan(_folder(place))
    names = sorted(found, key=lambda name: found[name].st_mtime_ns, reverse=True)
    return [EndingFile(match[1], match[2]) for match in filter(None, map(FILE_NAME.match, names))]


def _read(place: Place, file: EndingFile) -> Json:
    with suppress(OSError):
        return read_document(place.tree, f"{_folder(place)}/{file.name}") or {}
    return {}


def _remove_runs(place: Place, runs: set[str]) -> None:
    if not runs:
        return
    with place.tree.folder(_folder(place)) as folder:
        for name in os.listdir(folder):
            if name.partition(".")[0] in runs:
                with suppress(FileNotFoundError, IsADirectoryError):
                    os.unlink(name, dir_fd=folder)


def _folder(place: Place) -> str:
    return f"{place.run_folder}/endings"
