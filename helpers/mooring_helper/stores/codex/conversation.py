"""Reading a Codex thread: the parts of older rollouts that it builds on, then its current one."""

from __future__ import annotations

from typing import Generator, Iterator

from ...base.documents import Json
from ...base.tree import Tree
from .. import jsonl, values
from ..base import Store
from ..transcript import Cursor, Damage, Entry, Item, Origin, Restart
from ..values import count, dig, name
from . import rollouts
from .listing import Found
from .records import Interpreter, prompt_in
from .rollouts import Rollout

ROLLBACK = b'"thread_rolled_back"'


def read(store: Store, thread: Found, cursor: Json | None) -> Iterator[Item]:
    tree, current = store.tree, thread.current
    if cursor and current.compressed and cursor.get("compressed") == values.stamp(current.status):
        yield Cursor(cursor)
        return
    start = _resume_offset(tree, current, cursor)
    interpreter = Interpreter(dig(cursor, "state") if start else _first_state(tree, thread))
    if not start:
        bases = rollouts.ancestry(tree, current, thread.by_id)
        if cursor:
            yield Restart()
        yield from _history(tree, thread, bases, interpreter)
    end = yield from _read_rollout(tree, current, interpreter, start, float("inf"))
    if current.compressed:
        yield Cursor({"compressed": values.stamp(current.status)})
    else:
        with tree.open(current.path) as file:
            yield Cursor({"mark": jsonl.bookmark(file, end), "state": interpreter.state})


def _first_state(tree: Tree, thread: Found) -> Json:
    return {"source": rollouts.first_source(tree, thread.current, thread.by_id)}


def _resume_offset(tree: Tree, current: Rollout, cursor: Json | None) -> int:
    if not cursor or current.compressed:
        return 0
    with tree.open(current.path) as file:
        start = jsonl.reopen(file, cursor.get("mark"))
        return 0 if not start or any(ROLLBACK in line for line, _ in jsonl.lines(file, start)) else start


def _history(tree: Tree, thread: Found, bases: list[tuple[Rollout, int]], interpreter: Interpreter) -> Iterator[Item]:
    forked_from = name(rollouts.header(tree, thread.own[0]).get("forked_from_id"))
    if forked_from:
        yield Origin(forked_from)
    for rollout, size in bases:
        items = _read_rollout(tree, rollout, interpreter, 0, size)
        # What a fork's parent used is counted with the parent.
        yield from items if rollout in thread.own else (item for item in items if isinstance(item, Entry))
    on_branch = {thread.current.id, *(rollout.id for rollout, _ in bases)}
    for rollout in thread.own:
        if rollout.id not in on_branch:
            yield from _read_rollout(tree, rollout, Interpreter(_first_state(tree, thread)), 0, 0)


def _read_rollout(
    tree: Tree, rollout: Rollout, interpreter: Interpreter, start: int, branch_end: float
) -> Generator[Item, None, int]:
    """All spends from `start`, and the entries up to `branch_end`. Returns the offset at which it stopped."""
    undone = set() if start else _undone_turns(tree, rollout)
    end, is_undone = start, False
    damage: list[Damage] = []
    latest: Entry | None = None  # Held back until it is known whether the turn ends with it.
    with rollouts.opened(tree, rollout) as file:
        for record, end in jsonl.records(file, start, damage):
            if latest and latest.kind == "message" and dig(record, "payload", "type") == "task_complete":
                latest = latest._replace(ends_turn=True)
            for item in interpreter.items(record):
                if isinstance(item, Entry) and item.kind == "prompt":
                    is_undone = end in undone
                if not isinstance(item, Entry):
                    yield item
                elif end <= branch_end and not is_undone:
                    if latest:
                        yield latest
                    latest = item
    if latest:
        yield latest
    yield from damage
    return end


def _undone_turns(tree: Tree, rollout: Rollout) -> set[int]:
    """Older versions rewind by appending a record that drops the last turns. Gives the ends of those prompts."""
    kept: list[int] = []
    undone = set()
    with rollouts.opened(tree, rollout) as file:
        for line, end in jsonl.lines(file):
            if end == len(line) and rollouts.parse_header(line).get("history_mode") == "paginated":
                break
            found = jsonl.parse_line(line, 0, end) if b'"event_msg"' in line else []
            record = found[-1][0] if found else {}
            if prompt_in(record):
                kept.append(end)
            elif dig(record, "payload", "type") == "thread_rolled_back":
                keep = max(0, len(kept) - count(dig(record, "payload", "num_turns")))
                undone.update(kept[keep:])
                del kept[keep:]
    return undone
