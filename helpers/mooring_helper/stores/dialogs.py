"""Reading a dialog as a question with choices. Each harness's own reading is the `read` of its NAME/dialog.py.

The model writes much of what a dialog shows, and can imitate one. So a list counts only at the foot of the screen's
last dialog, and whatever does not fit exactly gives no question.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ..base.documents import Json

GAP = "[…]"  # Stands for the part of a question that is not on the screen.
MAX_OPTIONS, MAX_LABEL, MAX_TEXT = 20, 400, 8000
MAX_PADDING = 8  # The cells at the end of a row that a harness may leave free.
UP_DOWN, LEFT_RIGHT = (b"\x1b[A", b"\x1b[B"), (b"\x1b[D", b"\x1b[C")
NUMBERED = re.compile(r"(\d{1,2})\. +(\S.*)")
CHECK_BOX = re.compile(r"\[.\] |[☐☑☒]")
LINES_ONLY = re.compile(r"[ \u2500-\u259f]*")
FRAMED = re.compile(r"│ ?(.*?) *│")
LAYOUT = re.compile(r"[\s·\u2500-\u259f]")
ASKS = re.compile(r"\S\?(?:\s|$)")


class Dialog(NamedTuple):
    text: str
    labels: list[str]
    selected: int
    fields: frozenset[int] = frozenset()  # The positions that open a field for text, and so are no choices.
    arrows: tuple[bytes, bytes] = UP_DOWN
    by_escape: int | None = None  # The position that Escape chooses, where Enter would open a field.

    def choices(self) -> list[Json]:
        labels = ((at, label) for at, label in enumerate(self.labels) if at not in self.fields)
        return [{"key": str(at + 1), "label": _shortened(label)} for at, label in labels]

    def without(self, starts: tuple[str, ...]) -> Dialog:
        """The options whose labels start so are no choices."""
        return self._replace(fields=frozenset(at for at, label in enumerate(self.labels) if label.startswith(starts)))

    def key_towards(self, position: int) -> bytes:
        return self.arrows[position > self.selected]

    def asks_as(self, other: Dialog) -> bool:
        """Whether they are the same but for the selection and the size of the screen."""
        if self.fields != other.fields or _bare(self._choice_labels()) != _bare(other._choice_labels()):
            return False
        ours, theirs = _bare(self.text).split(GAP), _bare(other.text).split(GAP)
        if len(ours) == len(theirs) == 1 or max(len(ours), len(theirs)) > 2:
            return ours == theirs
        starts_alike = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
        return starts_alike and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))

    def _choice_labels(self) -> str:
        return "\0".join("" if at in self.fields else label for at, label in enumerate(self.labels))


class Listing(NamedTuple):
    """A list of options, of which one has the selection's marker before it."""

    rows: range
    labels: list[str]
    selected: int
    marked_row: int


def read_list(lines: list[str], marker: str, width: int) -> Listing | None:
    """The list around the last line that starts with `marker`, on a screen that has room for `width` characters."""
    marked = [(row, line.index(marker)) for row, line in enumerate(lines) if line.lstrip().startswith(f"{marker} ")]
    if not marked:
        return None
    row, column = marked[-1]
    unmarked = [*lines[:row], lines[row].replace(marker, " ", 1), *lines[row + 1 :]]
    margin = " " * (column + 2)
    items = [line[len(margin) :] if line.startswith(margin) else "" for line in unmarked]
    starts = _numbered_starts(items, row) if NUMBERED.match(items[row]) else _plain_starts(items, row)
    if row not in starts or not 2 <= len(starts) <= MAX_OPTIONS:
        return None
    end = starts[-1] + 1
    while end < len(items) and items[end].startswith(" "):
        end += 1
    labels = [_label(items[start:stop], width - len(margin)) for start, stop in zip(starts, [*starts[1:], end])]
    is_whole = not any(NUMBERED.search(line) for line in lines[end:])
    if not is_whole or any(map(CHECK_BOX.match, labels)):
        return None
    return Listing(range(starts[0], end), labels, starts.index(row), row)


def read_framed(lines: list[str], marker: str, heading: str = "(?!)") -> Dialog | None:
    """The question in the screen's last frame. One that asks nothing in words must start with `heading`."""
    foot = max((row for row, line in enumerate(lines) if re.match(" ?╰─", line)), default=0)
    top = foot - 1
    while top >= 0 and FRAMED.fullmatch(lines[top].strip()):
        top -= 1
    if foot - top < 2 or (top >= 0 and not re.match(" ?╭─", lines[top])):
        return None
    inner = [_unframed(line.strip()) for line in lines[top + 1 : foot]]
    listing = read_list(inner, marker, len(lines[foot].strip()) - 4)
    if listing is None or sum(map(bool, inner[listing.rows.stop :])) > 2:
        return None
    title = lines[top].strip("╭─╮ ") if top >= 0 else GAP
    text = tidy([title, *map(_unframed, inner[: listing.rows.start])])
    return Dialog(text, listing.labels, listing.selected) if ASKS.search(text) or re.match(heading, text) else None


def tidy(lines: list[str]) -> str:
    """The lines as a question's text: without rules, their common indent, and runs of empty lines."""
    kept = ["" if LINES_ONLY.fullmatch(line) else line.rstrip() for line in lines]
    indent = min((len(line) - len(line.lstrip()) for line in kept if line and line != GAP), default=0)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line if line == GAP else line[indent:] for line in kept)).strip("\n")
    return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT // 2]}\n{GAP}\n{text[-MAX_TEXT // 2 :]}"


def _numbered_starts(items: list[str], row: int) -> list[int]:
    """The rows of options 1, 2 and so on. What stands between two of them is indented further."""
    found = []
    for step, start in ((-1, row), (1, row + 1)):
        for at in range(start, -1 if step < 0 else len(items), step):
            number = NUMBERED.match(items[at])
            if number:
                found.append((at, int(number[1])))
            if (step < 0 and number and number[1] == "1") or not (number or items[at].startswith(" ")):
                break
    found.sort()
    return [at for at, _ in found] if [number for _, number in found] == list(range(1, len(found) + 1)) else []


def _plain_starts(items: list[str], row: int) -> list[int]:
    first = last = row
    while first > 0 and items[first - 1][:1].strip():
        first -= 1
    while last + 1 < len(items) and items[last + 1][:1].strip():
        last += 1
    return list(range(first, last + 1))


def _label(rows: list[str], width: int) -> str:
    """A row whose first word would have fitted on the one above is no wrap, but a description."""
    numbered = NUMBERED.match(rows[0])
    label = numbered[2] if numbered else rows[0]
    for above, row in zip(rows, rows[1:]):
        is_wrap = len(above) + len(row.strip().partition(" ")[0]) + MAX_PADDING > width
        label += f"{' ' if is_wrap else ' · '}{row.strip()}"
    return re.sub(" {2,}", " · ", label)


def _shortened(label: str) -> str:
    return label if len(label) <= MAX_LABEL else f"{label[:MAX_LABEL]} {GAP}"


def _unframed(line: str) -> str:
    found = FRAMED.fullmatch(line)
    return found[1] if found else line


def _bare(text: str) -> str:
    return LAYOUT.sub("", text)
