"""Who has a Codex thread open: whoever holds its lock."""

from __future__ import annotations

import os
import re

from ...base.documents import Json
from ...system.processes import Process, ProcessTable
from .. import argv, jsonl
from ..base import Evidence, Store, Writer
from ..values import UUID, dig, time_ms
from . import locks, rollouts

PROGRAM = re.compile(r"(^|/)codex(\.js|-\w+-unknown-linux-\w+|-\w+-apple-darwin)?$")
TURN_EVENTS = {"task_started": "working", "task_complete": "idle", "turn_aborted": "idle"}
TAIL_BYTES = 256 << 10
CLOCK_SLACK_MS = 100


def is_codex(process: Process) -> bool:
    return bool(PROGRAM.search(argv.program(process)[0]))


def evidence(store: Store, table: ProcessTable) -> Evidence:
    held = locks.held(store)
    harnesses = [process for process in table.all if is_codex(process)]
    by_holder: dict[Process | None, list[str]] = {}
    for thread in sorted(held, key=lambda thread: held[thread].st_mtime_ns):
        holder = _holder(thread, held[thread], harnesses) or _holder(thread, held[thread], table.all)
        by_holder.setdefault(holder, []).append(thread)
    writers = [writer for holder, threads in by_holder.items() for writer in _writers(store, holder, threads)]
    launchers = {process.parent for process in harnesses}
    for process in harnesses:
        resumed = None if process in by_holder or process.pid in launchers else _about_to_resume(process)
        if resumed and resumed not in held and store.is_used_by(process):
            writers.append(Writer(resumed, process, evidence="argv"))
    return Evidence(writers, [])


def _holder(thread: str, lock: os.stat_result, processes: list[Process]) -> Process | None:
    for process in processes:
        for fd, path in process.open_files.items():
            # One that is being turned away has the file open too.
            if path.endswith(f"/{thread}.lock") and process.holds_lock(fd, lock):
                return process
    return None


def _writers(store: Store, holder: Process | None, threads: list[str]) -> list[Writer]:
    """One for each of a process's threads, which are in the order in which it opened them."""
    if holder is None or not is_codex(holder):
        return [Writer(thread, holder) for thread in threads]
    shared = "app-server" in argv.program(holder)[1]
    matches = ((rollouts.NAME.fullmatch(os.path.basename(path)), path) for path in holder.open_files.values())
    paths = {match["thread"]: path for match, path in sorted(matches, key=lambda pair: pair[1]) if match}
    looks = {thread: _look(store, paths.get(thread), holder) for thread in threads}
    top_level = [thread for thread in threads if not rollouts.parent_of(looks[thread][0])]
    # A subagent's lock comes a moment before the rollout that says what it is.
    if len(top_level) > 1 and top_level[-1] not in paths and looks[top_level[-2]][1] == "working":
        top_level.pop()
    current = top_level if shared else top_level[-1:]
    return [Writer(one, holder, activity=looks[one][1], current=one in current, shared=shared) for one in threads]


def _look(store: Store, path: str | None, holder: Process) -> tuple[Json, str | None]:
    """The header of a rollout that is open, and the activity that its end shows."""
    if path is None:
        return {}, "idle"  # There is none before the first prompt.
    try:
        with store.tree.open(path) as file:
            header = rollouts.parse_header(file.readline(jsonl.MAX_LINE))
            start = max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES)
            tail = os.pread(file.fileno(), TAIL_BYTES, start)
    except OSError:
        return {}, None
    for record in jsonl.last_with(tail, b'"event_msg"'):
        if (time_ms(record.get("timestamp")) or 0) < holder.started_ms - CLOCK_SLACK_MS:
            return header, "idle"  # A turn that an earlier process never finished is not under way.
        activity = TURN_EVENTS.get(str(dig(record, "payload", "type")))
        if activity:
            return header, activity
    return header, "working" if start else "idle"


def _about_to_resume(process: Process) -> str | None:
    """The thread of a `codex resume` that holds no lock yet, as at the trust dialog.

    One that may be a mere view of the daemon does not count: its arguments stay the same when it leaves the thread.
    """
    args = argv.program(process)[1]
    if "resume" not in args or not (argv.has_flag(args, "--no-daemon") or "exec" in args):
        return None
    return next(filter(UUID.fullmatch, args[args.index("resume") :]), None)
