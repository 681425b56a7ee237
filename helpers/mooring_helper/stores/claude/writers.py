"""Who has a Claude Code thread open. Claude takes no lock, but each process keeps an entry in `sessions/`."""

from __future__ import annotations

import os
import re
import time

from ...base.documents import Json
from ...system.processes import Process, ProcessTable
from .. import argv
from ..base import Doubt, Evidence, Store, Writer
from ..values import UUID, dig, name
from .layout import read_document
from .registry import identify, is_daemon_alive

ACTIVITIES = {"busy": "working", "waiting": "waiting", "idle": "idle"}
PROGRAM = re.compile(r"(^|/)claude(\.exe)?( bg-[\w-]+)?$|/claude/versions/[^/]+$|/claude-(code|agent-sdk)/cli\.js$")
NO_CONVERSATION = re.compile(
    "accept-program|agents|attach|auth|auto-mode|daemon|doctor|gateway|import|install|kill|logs|mcp|plugins?|purge"
    "|remote-control|respawn|rm|setup-token|stop|ultrareview|update|upgrade|--bg-pty-host|--bg-spare|--version|--help"
)
REREADS = 5


def is_claude(process: Process) -> bool:
    return bool(PROGRAM.search(argv.program(process)[0]))


def evidence(store: Store, table: ProcessTable) -> Evidence:
    found = Evidence([], [])
    registered = _from_registry(store, table, found)
    _from_roster(store, table, found)
    # A wrapper keeps the arguments of its first thread for good, while the real process under it moves on.
    harnesses = [process for process in table.all if is_claude(process)]
    wrappers = {child.parent for child in harnesses if _is_wrapped(child, table)}
    for process in harnesses:
        if process.pid not in registered and process.pid not in wrappers and store.is_used_by(process):
            _from_argv(process, found)
    return found


def _is_wrapped(child: Process, table: ProcessTable) -> bool:
    parent = table.by_pid.get(child.parent)
    return bool(parent and argv.program(parent)[1] == argv.program(child)[1] and parent.executable != child.executable)


def _from_registry(store: Store, table: ProcessTable, found: Evidence) -> set[int]:
    """Adds what the entries say, and gives the pids that they account for."""
    registered = set()
    for file, status in store.tree.scan(f"{store.path}/sessions").items():
        if not re.fullmatch(r"[0-9]{1,10}\.json", file):
            continue
        path, namesake = f"{store.path}/sessions/{file}", table.by_pid.get(int(file[:-5]))
        entry = _read_entry(store, path, patiently=namesake is not None)
        if entry is None:
            if namesake and is_claude(namesake):
                registered.add(namesake.pid)
                found.doubts.append(_doubt(f"has an entry that cannot be read, {path}", namesake))
            continue
        verdict, process = identify(entry, status, table, store.tree.in_sandbox)
        if process:
            registered.add(process.pid)
        thread = name(entry.get("sessionId"))
        if not thread or not UUID.fullmatch(thread) or entry.get("spare") is True:
            continue
        if verdict == "live":
            job = _job(entry.get("jobId")) if entry.get("kind") == "bg" else None
            found.writers.append(Writer(thread, process, activity=ACTIVITIES.get(str(entry.get("status"))), job=job))
        elif verdict == "unseen":
            reason = f"{path} names a Claude process on another machine or in a container, which cannot be checked"
            found.doubts.append(Doubt(reason, thread))
    return registered


def _read_entry(store: Store, path: str, patiently: bool) -> Json | None:
    for _ in range(REREADS if patiently else 0):
        entry = read_document(store.tree, path)
        if entry is not None:
            return entry
        time.sleep(0.01)  # It may be half written.
    return read_document(store.tree, path)


def _from_roster(store: Store, table: ProcessTable, found: Evidence) -> None:
    """A background job whose worker has died is still a writer, since Claude's daemon will start another."""
    workers = dig(read_document(store.tree, f"{store.path}/daemon/roster.json"), "workers")
    if not workers or not isinstance(workers, dict):
        return
    if not is_daemon_alive(read_document(store.tree, f"{store.path}/daemon.lock") or {}, table):
        return
    served = {writer.job for writer in found.writers}
    for job, worker in workers.items():
        thread = name(dig(worker, "sessionId"))
        if thread and UUID.fullmatch(thread) and _job(job) and job not in served:
            found.writers.append(Writer(thread, None, job=job))


def _job(value: object) -> str | None:
    """A job's id goes onto a command line."""
    return value if isinstance(value, str) and re.fullmatch(r"\w[\w-]{0,63}", value, re.ASCII) else None


def _from_argv(process: Process, found: Evidence) -> None:
    """For a process with no entry: one that is starting, or waits at the trust dialog."""
    args = argv.program(process)[1]
    if args and NO_CONVERSATION.fullmatch(args[0]):
        return
    resumed = None if argv.has_flag(args, "--fork-session") else argv.option(args, "--resume", "-r")
    thread = os.path.splitext(os.path.basename(argv.option(args, "--session-id") or resumed or ""))[0]
    if UUID.fullmatch(thread):
        found.writers.append(Writer(thread, process, evidence="argv"))
    else:
        found.doubts.append(_doubt("does not say which thread it has open", process))


def _doubt(what: str, process: Process) -> Doubt:
    return Doubt(f"Claude process {process.pid} {what}", None, process.cwd, process.started_ms)
