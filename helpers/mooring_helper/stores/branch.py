"""Finding one branch of a transcript whose records each name their parent."""

from __future__ import annotations

from array import array
from collections import deque
from typing import Iterator

MAX_GAPS = 100
SIBLING_REACH = 256


class Records:
    """The tree of a transcript's records, in 25 bytes each, since a transcript can hold millions."""

    def __init__(self) -> None:
        self._ids = array("q")
        self._parents = array("q")
        self._offsets = array("q")
        self._clings = bytearray()

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, record: str, parent: str | None, offset: int, clings: bool = False) -> None:
        """A record that `clings` is on every branch that its parent is on, as the result of a parallel tool call."""
        self._ids.append(hash(record))
        self._parents.append(hash(parent) if parent else 0)
        self._offsets.append(offset)
        self._clings.append(clings)

    def branch(self, leaf: str, after: str | None = None) -> Iterator[tuple[int, bool]] | None:
        """Each record's offset, and whether it leads to `leaf`.

        Where these records continue an earlier reading that ended at `after`, None says that they took another branch.
        """
        chosen = bytearray(len(self))
        at, root, first, gaps = self._find(hash(leaf), len(self)), -1, len(self), 0
        while at >= 0:
            chosen[at], root, first = True, at, min(first, at)
            parent = self._parents[root]
            if not parent:
                break
            at = self._find(parent, root) if gaps < MAX_GAPS else -1
            if at < 0 and gaps < MAX_GAPS:
                # On a busy machine, Claude Code can write a thread's first records after their children.
                at, gaps = self._find(parent, len(self)), gaps + 1
            if at < 0 or chosen[at]:
                # The parent's line is damaged, which must not hide all before it.
                at = first - 1 if after is None else -1
        if after is not None:
            joins = leaf == after if root < 0 else self._clings[root] or self._parents[root] == hash(after)
            if not joins or 0 in self._parents:  # A late root may be what the earlier records were missing.
                return None
        return self._with_siblings(chosen, after)

    def _find(self, record: int, before: int) -> int:
        ids = self._ids
        return next((at for at in range(before - 1, -1, -1) if ids[at] == record), -1)

    def _with_siblings(self, chosen: bytearray, after: str | None) -> Iterator[tuple[int, bool]]:
        recent = deque([hash(after)], SIBLING_REACH)
        for at, offset in enumerate(self._offsets):
            on_branch = bool(chosen[at] or (self._clings[at] and self._parents[at] in recent))
            if on_branch:
                recent.appendleft(self._ids[at])
            yield offset, on_branch
