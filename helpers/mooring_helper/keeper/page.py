"""The cells of one screen, main or alternate."""

from __future__ import annotations

from array import array

from ..base.picture import WIDE_TAIL


class Page:
    """A row is a string and an array of pens. Neither is changed in place, so blank rows and pictures share them."""

    def __init__(self, rows: int, cols: int) -> None:
        self.cols = cols
        self.cells = [" " * cols] * rows
        self.pens = [_pens(0, cols)] * rows
        self.saved = (0, 0, 0)  # The row, column and pen of the saved cursor.

    def put(self, row: int, column: int, cells: str, pen: int) -> None:
        """Overwrites cells, which must fit in the row."""
        self._splice(row, column, column + len(cells), cells, pen)

    def erase(self, row: int, start: int, end: int, pen: int) -> None:
        self.put(row, start, " " * (min(end, self.cols) - start), pen)

    def insert(self, row: int, column: int, count: int, pen: int) -> None:
        count = min(count, self.cols - column)
        self._splice(row, self.cols - count, self.cols, "", pen)
        self._splice(row, column, column, " " * count, pen)

    def delete(self, row: int, column: int, count: int, pen: int) -> None:
        count = min(count, self.cols - column)
        self._splice(row, self.cols, self.cols, " " * count, pen)
        self._splice(row, column, column + count, "", pen)

    def scroll(self, top: int, end: int, count: int, pen: int) -> None:
        """Moves the rows from `top` to before `end` up by `count`, or down if that is negative."""
        height = min(abs(count), end - top)
        gone, new = (top, end - height) if count > 0 else (end - height, top)
        del self.cells[gone : gone + height], self.pens[gone : gone + height]
        self.cells[new:new] = [" " * self.cols] * height
        self.pens[new:new] = [_pens(pen, self.cols)] * height

    def resize(self, rows: int, cols: int, dropped: int) -> None:
        """Drops some rows from the top, then cuts or pads. Lines are not wrapped again, since harnesses redraw."""
        added = max(0, cols - self.cols)
        for row in range(len(self.cells)):
            self._splice(row, min(cols, self.cols), self.cols, " " * added, 0)
        self.cells = (self.cells[dropped:] + [" " * cols] * rows)[:rows]
        self.pens = (self.pens[dropped:] + [_pens(0, cols)] * rows)[:rows]
        self.cols = cols

    def _splice(self, row: int, start: int, end: int, cells: str, pen: int) -> None:
        old, pens = self.cells[row], self.pens[row]
        before, after = old[:start], old[end:]
        # Half of a wide character is a blank.
        if start and old[start : start + 1] == WIDE_TAIL:
            before = before[:-1] + " "
        if after[:1] == WIDE_TAIL:
            after = " " + after[1:]
        self.cells[row] = before + cells + after
        self.pens[row] = pens[:start] + _pens(pen, len(cells)) + pens[end:]


def _pens(pen: int, count: int) -> array[int]:
    return array("Q", (pen,)) * count
