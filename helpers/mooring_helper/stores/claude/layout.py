"""Where Claude Code keeps a thread: `projects/<slug>/<id>.jsonl`, with its side files in `<id>/`.

Version 2.0 kept a subagent beside its parent, as `agent-<x>.jsonl`.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from stat import S_ISDIR, S_ISREG
from typing import Iterator, Mapping, NamedTuple

from ...base.documents import Json, parse_object
from ...base.tree import Tree
from .. import folders
from ..base import MAX_THREADS, Sighting, Store, remembered, scan_once
from ..values import UUID, count, dig, mtime_ms, stamp

DEFAULT_RETENTION_DAYS = 30
MAX_SLUG = 200
MAX_SIDE_FILE = 1 << 20
MAX_SUBAGENT_DEPTH = 3
TITLE_FILE = "custom-title.json"
ARCHIVE_FILE = "archived.json"
AGENT_FILE = re.compile(r"agent-([\w-]{1,100})\.jsonl", re.ASCII)
SESSION_ID = re.compile(rb'"sessionId": ?"(%s)"' % UUID.pattern.encode())
OWNER_WINDOW = 4096


class Transcript(NamedTuple):
    path: str
    size: int
    retention_days: int
    side_files: Mapping[str, os.stat_result] = {}
    owner: str | None = None  # For a subagent, the top-level thread that it belongs to.


def transcript_of(sighting: Sighting) -> Transcript:
    assert isinstance(sighting.hint, Transcript)
    return sighting.hint


def subagent_id(owner: str, agent: str) -> str:
    """Claude's own id for a subagent is not unique, since a fork copies its parent's subagents."""
    return f"agent-{owner[:8]}-{agent}"


def is_subagent(thread: str) -> bool:
    return thread.startswith("agent-")


def slug(directory: str) -> str:
    """The name of a project's folder. Claude works on UTF-16 units, and hashes what is too long."""
    units = memoryview(directory.encode("utf-16-le", "surrogatepass")).cast("H")
    name = re.sub("[^a-zA-Z0-9]", "-", directory if directory.isascii() else "".join(map(chr, units)))
    if len(name) <= MAX_SLUG:
        return name
    hashed = 0
    for unit in units:
        hashed = (hashed * 31 + unit) % 2**32
    hashed, digits = min(hashed, 2**32 - hashed), ""
    while hashed:
        hashed, digit = divmod(hashed, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:MAX_SLUG]}-{digits or 0}"


def read_document(tree: Tree, path: str) -> Json | None:
    try:
        return parse_object(tree.read(path, MAX_SIDE_FILE))
    except OSError:
        return None


def projects(store: Store) -> list[str]:
    root = f"{store.path}/projects"
    found = folders.without_aliases(store.tree, root, store.tree.scan(root))
    return [f"{root}/{name}" for name, status in found.items() if S_ISDIR(status.st_mode)]


def scan(store: Store, warnings: list[str]) -> dict[str, Sighting]:
    found: dict[str, Sighting] = {}
    days = _retention_days(store)
    for project in projects(store):
        entries = folders.entries(store.tree, project, warnings)
        for thread, sighting in _sightings(store.tree, project, entries, days, warnings):
            if found.setdefault(thread, sighting) is not sighting:
                older, found[thread] = sorted((found[thread], sighting), key=lambda one: one.changed_ms)
                warnings.append(f"{transcript_of(older).path} is hidden by a newer transcript with the same id")
        if len(found) > MAX_THREADS:
            break
    return found


def sight(store: Store, thread: str) -> Sighting | None:
    if is_subagent(thread):
        return scan_once(store).get(thread)
    families = _families(store, thread, with_flat=False)
    return max((family[thread] for family in families), key=lambda one: one.changed_ms, default=None)


def copies(store: Store, thread: str) -> Iterator[dict[str, Sighting]]:
    """A top-level thread with its subagents, once for each project that has a transcript of that id."""
    return _families(store, thread, with_flat=True)


def flat_subagents(family: dict[str, Sighting]) -> list[str]:
    """The transcripts of one of the `copies` that lie beside the thread's own, and so not in its folder."""
    transcripts = [transcript_of(sighting) for sighting in family.values()]
    return [one.path for one in transcripts if one.owner and f"/{one.owner}/subagents/" not in one.path]


def _families(store: Store, thread: str, with_flat: bool) -> Iterator[dict[str, Sighting]]:
    if not UUID.fullmatch(thread):
        return
    days = _retention_days(store)
    for project in projects(store) if store.memory is None else _projects_by_name(store).get(f"{thread}.jsonl", []):
        try:
            looks = {name: store.tree.stat(f"{project}/{name}") for name in (f"{thread}.jsonl", thread)}
        except PermissionError:
            continue
        entries = {name: status for name, status in looks.items() if status}
        family = dict(_sightings(store.tree, project, entries, days, []))
        if thread in family:
            flat = _flat_subagents_by_owner(store, project).get(thread, {}) if with_flat else {}
            yield {thread: family[thread], **family, **flat}


@remembered
def _projects_by_name(store: Store) -> dict[str, list[str]]:
    """The projects that have an entry of each name."""
    found: dict[str, list[str]] = {}
    for project in projects(store):
        with suppress(FileNotFoundError, PermissionError), store.tree.folder(project) as fd:
            for name in os.listdir(fd):
                found.setdefault(name, []).append(project)
    return found


@remembered
def _flat_subagents_by_owner(store: Store, project: str) -> dict[str | None, dict[str, Sighting]]:
    entries = {
        name: one for name, one in store.tree.scan(project, prefix="agent-").items() if AGENT_FILE.fullmatch(name)
    }
    found: dict[str | None, dict[str, Sighting]] = {}
    for agent, seen in _sightings(store.tree, project, entries, 0, []):
        found.setdefault(transcript_of(seen).owner, {})[agent] = seen
    return found


@remembered
def _retention_days(store: Store) -> int:
    settings = read_document(store.tree, f"{store.path}/settings.json")
    return count(dig(settings, "cleanupPeriodDays")) or DEFAULT_RETENTION_DAYS


def _sightings(
    tree: Tree, project: str, entries: dict[str, os.stat_result], days: int, warnings: list[str]
) -> Iterator[tuple[str, Sighting]]:
    for name, status in entries.items():
        path, thread = f"{project}/{name}", name[:-6]
        if not name.endswith(".jsonl"):
            # Claude's sweep can take a transcript and leave its subagents.
            if f"{name}.jsonl" not in entries and UUID.fullmatch(name):
                yield from _subagents(tree, f"{path}/subagents", name, warnings, MAX_SUBAGENT_DEPTH)
        elif not S_ISREG(status.st_mode):
            warnings.append(f"{path} is not a regular file")
        elif UUID.fullmatch(thread):
            mark = f"{stamp(status)}/{days}"
            side = folders.entries(tree, path[:-6], warnings) if thread in entries else {}
            if side:
                mark += stamp(None, side.get(TITLE_FILE), side.get(ARCHIVE_FILE))
            yield thread, Sighting(mark, mtime_ms(status), Transcript(path, status.st_size, days, side))
            if "subagents" in side:
                yield from _subagents(tree, f"{path[:-6]}/subagents", thread, warnings, MAX_SUBAGENT_DEPTH)
        elif status.st_size:
            yield from _flat_subagent(tree, path, status, warnings)


def _flat_subagent(
    tree: Tree, path: str, status: os.stat_result, warnings: list[str]
) -> Iterator[tuple[str, Sighting]]:
    agent = AGENT_FILE.fullmatch(os.path.basename(path))
    try:
        owner = _owner(tree, path, status.st_size) if agent else None
    except OSError as error:
        warnings.append(f"{path} cannot be read: {error.strerror}")
        return
    if agent and owner:
        transcript = Transcript(path, status.st_size, 0, owner=owner)
        yield subagent_id(owner, agent[1]), Sighting(stamp(status), mtime_ms(status), transcript)
    else:
        warnings.append(f"{path} is left out, since it is named after no thread and is no thread's subagent")


def _owner(tree: Tree, path: str, size: int) -> str | None:
    """Each record names it: near its start in some versions, and near its end in others."""
    fd = tree.open_fd(path)
    try:
        windows = (os.pread(fd, OWNER_WINDOW, at) for at in (0, max(0, size - OWNER_WINDOW)))
        return next((found[1].decode() for found in map(SESSION_ID.search, windows) if found), None)
    finally:
        os.close(fd)


def _subagents(tree: Tree, folder: str, owner: str, warnings: list[str], depth: int) -> Iterator[tuple[str, Sighting]]:
    entries = folders.entries(tree, folder, warnings)
    for name, status in entries.items():
        agent = AGENT_FILE.fullmatch(name)
        if agent and S_ISREG(status.st_mode):
            mark = stamp(status, entries.get(f"{name[:-6]}.meta.json"))
            transcript = Transcript(f"{folder}/{name}", status.st_size, 0, owner=owner)
            yield subagent_id(owner, agent[1]), Sighting(mark, mtime_ms(status), transcript)
        elif depth > 1 and S_ISDIR(status.st_mode):
            yield from _subagents(tree, f"{folder}/{name}", owner, warnings, depth - 1)
