"""Finding the turn that a prompt began, in a conversation."""

from __future__ import annotations

from typing import Iterable

from .transcript import Entry, Item, Restart

NEVER_MS = 1 << 62
COMPARED = 2000  # Readers cut a very long text short.


def letters(text: str) -> str:
    """What survives a harness, which may wrap text again, widen its tabs, and drop or redraw its symbols."""
    return "".join(c for c in text if "!" <= c <= "~" or c.isalnum())


class Turn:
    """The first turn that a text began between two moments, as far as the items that it was given show."""

    def __init__(self, text: str, since_ms: int, until_ms: int = NEVER_MS) -> None:
        self._wanted = letters(text)[:COMPARED]
        self._since_ms, self._until_ms = since_ms, until_ms
        self.last: Entry | None = None  # Its latest entry, which at first is the prompt.
        self._is_followed = False

    def follow(self, items: Iterable[Item]) -> Item | None:
        """Takes the next items of the conversation, and gives back the last of them."""
        item = None
        for item in items:
            if isinstance(item, Restart):
                self.last, self._is_followed = None, False
            elif isinstance(item, Entry) and not self._is_followed:
                if self.last and item.kind == "prompt":
                    self._is_followed = True
                elif self.last or self._begins(item):
                    self.last = item
        return item

    def _begins(self, entry: Entry) -> bool:
        is_in_time = entry.kind == "prompt" and self._since_ms <= (entry.at_ms or 0) < self._until_ms
        # A harness may add to a prompt, such as the files that it names.
        return is_in_time and self._wanted in letters(entry.text[: 50 * COMPARED])
