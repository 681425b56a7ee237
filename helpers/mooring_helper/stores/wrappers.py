"""Taking off what an editor or a harness puts round a prompt."""

from __future__ import annotations

import re

SLASH_COMMAND = re.compile(r"/[\w:-]+(\s|$)")
CUT_SHORT = " […]"


class Wrappers:
    """Blocks of context in tags, such as `<ide_selection>…</ide_selection>`. `tags` is a pattern for their names."""

    def __init__(self, tags: str) -> None:
        self._opening = re.compile(rf"\s*<({tags})(?: [^<>\n]*)?>")
        self._closing = re.compile(rf"</({tags})>\s*\Z")

    def begin(self, text: str) -> bool:
        return self._opening.match(text) is not None

    def remove(self, text: str) -> str:
        """The text without the blocks that come before it, or after it on lines of their own.

        A tag in the middle of a sentence, or one that is never closed, was typed.
        """
        if "<" not in text:
            return text
        start = self._after_leading(text)
        end = self._before_trailing(text, start)
        return text if (start, end) == (0, len(text)) else text[start:end].strip()

    def _after_leading(self, text: str) -> int:
        start = 0
        while True:
            opening = self._opening.match(text, start)
            if not opening:
                return start
            closing = f"</{opening[1]}>"
            at = text.find(closing, opening.end())
            if at < 0:
                return len(text) if text.endswith(CUT_SHORT) else start
            start = at + len(closing)

    def _before_trailing(self, text: str, start: int) -> int:
        end = len(text)
        while True:
            closing = self._closing.search(text, max(start, end - 200), end)
            at = text.rfind(f"\n<{closing[1]}>", start, end) if closing else -1
            if at < 0:
                return end
            end = at
