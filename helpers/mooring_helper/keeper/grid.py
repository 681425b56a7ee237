"""A terminal emulator that is just large enough to tell what a harness shows. It keeps no scrollback."""

from __future__ import annotations

import re

from ..base.picture import SHAPED, WIDE_TAIL, Picture, width_of
from .modes import ALTERNATE_SCREENS
from .page import Page
from .pens import background_only, restyle

MAX_ROWS, MAX_COLS = 250, 750  # Both screens together then take under 5 MB.
MAX_CLUSTERS, MAX_CLUSTER_LENGTH = 2048, 16
FIRST_STAND_IN = 0xD800  # Surrogates, which decoded text never holds.
TAB_WIDTH = 8

TOKEN = re.compile(
    r"([^\x00-\x1f\x7f-\x9f]+)|\x1b\[([<-?]?)([0-;]{0,256})([ -/]{0,4}[@-~])|([\x08-\x0d])"
    r"|\x1b[\]P_^X][^\x07\x18\x1b]*|\x1b([ -/]{0,4}[0-~])"
)
ALL_NARROW = re.compile("[ -\u02ff\u2500-\u259f]*")
LINE_DRAWING = str.maketrans("`abcdefghijklmnopqrstuvwxyz{|}~", "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")


class Grid:
    def __init__(self, rows: int, cols: int) -> None:
        self._rows, self._cols = min(rows, MAX_ROWS), min(cols, MAX_COLS)
        self._reset()

    def _reset(self) -> None:
        self._main = self._page = Page(self._rows, self._cols)
        self._row = self._column = 0  # The column is one past the last while a wrap is due.
        self._clusters: dict[str, int] = {}
        self.is_mid_frame = False  # The harness has said that what it is drawing is not yet to be shown.
        self._reset_modes()

    def _reset_modes(self) -> None:
        self._top, self._end, self._pen = 0, self._rows, 0
        self._wraps = self._shows_cursor = True
        self._inserts = self._from_margin = self._draws_lines = False

    def picture(self, title: str) -> Picture:
        clusters = {stand_in: cluster for cluster, stand_in in self._clusters.items()}
        cells, pens, column = list(self._page.cells), list(self._page.pens), min(self._column, self._cols - 1)
        return Picture(cells, pens, self._row, column, self._shows_cursor, title, clusters)

    def resize(self, rows: int, cols: int) -> None:
        rows, cols = min(rows, MAX_ROWS), min(cols, MAX_COLS)
        if (rows, cols) == (self._rows, self._cols):
            return
        for page in {self._main, self._page}:
            page.resize(rows, cols, max(0, (self._row if page is self._page else page.saved[0]) + 1 - rows))
        self._rows, self._cols, self._top, self._end = rows, cols, 0, rows
        self._move(self._row, self._column)

    def feed(self, data: bytes | bytearray) -> None:
        """`data` must start and end outside any sequence or character."""
        for text, lead, parameters, final, control, escape in TOKEN.findall(data.decode("utf-8", "replace")):
            if text:
                self._print(text)
            elif final == "m" and not lead:
                self._pen = restyle(self._pen, parameters)
            elif final:
                numbers = [int(part) if part.isdigit() else 0 for part in parameters.split(";")]
                if not lead:
                    self._sequence(final, numbers)
                elif lead == "?" and final in "hl":
                    for mode in numbers:
                        self._private_mode(mode, final == "h")
            elif control:
                self._control(control)
            elif escape:
                self._escape(escape)

    def _print(self, text: str) -> None:
        if self._draws_lines:
            text = text.translate(LINE_DRAWING)
        cells, at = text if ALL_NARROW.fullmatch(text) else self._to_cells(text), 0
        while at < len(cells):
            room = self._cols - self._column
            if cells[at + room : at + room + 1] == WIDE_TAIL:
                room -= 1
            if room > 0:
                piece = cells[at : at + room]
                if self._inserts:
                    self._page.insert(self._row, self._column, len(piece), self._pen)
                self._page.put(self._row, self._column, piece, self._pen)
                self._column += len(piece)
                at += room
            elif self._wraps and self._column and not self._is_row_shaped():
                self._page.erase(self._row, self._column, self._cols, self._pen)
                self._column = 0
                self._line_feed()
            elif cells[at + 1 : at + 2] == WIDE_TAIL:
                at += 2
            else:
                self._column = self._cols - 1

    def _is_row_shaped(self) -> bool:
        """Such a row is cut off, since the harness thinks that it fits. A wrap would shift all that is drawn later."""
        row = self._page.cells[self._row]
        if ALL_NARROW.fullmatch(row):
            return False
        clusters = (cluster for cluster, stand_in in self._clusters.items() if chr(stand_in) in row)
        return any(map(SHAPED.search, (row, *clusters)))

    def _to_cells(self, text: str) -> str:
        cells: list[str] = []
        for character in text:
            width = width_of(character)
            if width:
                cells += (character, WIDE_TAIL)[:width]
            elif cells:
                base = -2 if cells[-1] == WIDE_TAIL else -1
                cells[base] += character
        return "".join(cell if len(cell) == 1 else self._stand_in(cell) for cell in cells)

    def _stand_in(self, cluster: str) -> str:
        """One character for a character with its marks. Past the limits, the marks are left out."""
        if len(self._clusters) < MAX_CLUSTERS and len(cluster) <= MAX_CLUSTER_LENGTH:
            self._clusters.setdefault(cluster, FIRST_STAND_IN + len(self._clusters))
        return chr(self._clusters[cluster]) if cluster in self._clusters else cluster[0]

    def _control(self, control: str) -> None:
        if control == "\r":
            self._column = 0
        elif control == "\b":
            self._step(0, -1)
        elif control != "\t":
            self._line_feed()
        elif self._column < self._cols:
            self._step(0, TAB_WIDTH - self._column % TAB_WIDTH)

    def _escape(self, name: str) -> None:
        if name in ("D", "E"):
            self._column = 0 if name == "E" else self._column
            self._line_feed()
        elif name == "M":
            if self._row == self._top:
                self._scroll(self._top, -1)
            self._step(-1, 0)
        elif name == "7":
            self._save()
        elif name == "8":
            self._restore()
        elif name == "c":
            self._reset()
        elif name[0] == "(":
            self._draws_lines = name == "(0"

    def _sequence(self, final: str, numbers: list[int]) -> None:
        count, second = numbers[0] or 1, numbers[1] if len(numbers) > 1 else 0
        if final in "Hf":
            self._place(count - 1, (second or 1) - 1)
        elif final in "G`":
            self._move(self._row, count - 1)
        elif final == "d":
            self._place(count - 1, self._column)
        elif final in "AFBEe":
            self._step(-count if final in "AF" else count, -self._cols if final in "EF" else 0)
        elif final in "CaD":
            self._step(0, -count if final == "D" else count)
        elif final in "JK":
            self._erase(numbers[0], whole_screen=final == "J")
        elif final in "X@PLMSTb":
            self._edit(final, count)
        elif final == "r" and count < min(second or self._rows, self._rows):
            self._top, self._end = count - 1, min(second or self._rows, self._rows)
            self._place(0, 0)
        elif final == "s":
            self._save()
        elif final == "u":
            self._restore()
        elif final in "hl" and 4 in numbers:
            self._inserts = final == "h"
        elif final == "!p":
            self._reset_modes()

    def _erase(self, part: int, whole_screen: bool) -> None:
        """`part` is 0 for what follows the cursor, 1 for what comes before it, and 2 for both."""
        if part > 2:
            return
        pen = background_only(self._pen)
        self._page.erase(self._row, 0 if part else self._column, self._column + 1 if part == 1 else self._cols, pen)
        if whole_screen and part != 0:
            self._page.scroll(0, self._row, self._rows, pen)
        if whole_screen and part != 1:
            self._page.scroll(self._row + 1, self._rows, self._rows, pen)

    def _edit(self, final: str, count: int) -> None:
        page, row, pen = self._page, self._row, background_only(self._pen)
        if final in "ST":
            self._scroll(self._top, count if final == "S" else -count)
            return
        if final == "b":
            last = page.cells[row][: self._column].rstrip(WIDE_TAIL)[-1:]
            self._print(last * min(count, MAX_COLS))
            return
        self._step(0, 0)
        if final == "X":
            page.erase(row, self._column, self._column + count, pen)
        elif final == "@":
            page.insert(row, self._column, count, pen)
        elif final == "P":
            page.delete(row, self._column, count, pen)
        elif self._top <= row < self._end:
            self._scroll(row, count if final == "M" else -count)
            self._column = 0

    def _private_mode(self, mode: int, on: bool) -> None:
        if mode == 25:
            self._shows_cursor = on
        elif mode == 2026:
            self.is_mid_frame = on
        elif mode == 7:
            self._wraps = on
        elif mode == 6:
            self._from_margin = on
            self._place(0, 0)
        elif mode in ALTERNATE_SCREENS:
            if on and mode == 1049:
                self._save()
            if on == (self._page is self._main):
                self._page = Page(self._rows, self._cols) if on else self._main
                self._top, self._end = 0, self._rows
            if not on and mode == 1049:
                self._restore()

    def _line_feed(self) -> None:
        if self._row == self._end - 1:
            self._scroll(self._top, 1)
        self._step(1, 0)

    def _scroll(self, top: int, count: int) -> None:
        self._page.scroll(top, self._end, count, background_only(self._pen))

    def _step(self, down: int, right: int) -> None:
        """A margin stops a cursor that would cross it on the way out."""
        first = self._top if self._row >= self._top else 0
        last = self._end - 1 if self._row < self._end else self._rows - 1
        self._move(max(first, min(self._row + down, last)), min(self._column, self._cols - 1) + right)

    def _place(self, row: int, column: int) -> None:
        self._move(min(self._top + row, self._end - 1) if self._from_margin else row, column)

    def _move(self, row: int, column: int) -> None:
        self._row, self._column = max(0, min(row, self._rows - 1)), max(0, min(column, self._cols - 1))

    def _save(self) -> None:
        self._page.saved = (self._row, self._column, self._pen)

    def _restore(self) -> None:
        row, column, self._pen = self._page.saved
        self._move(row, column)
