"""What a search looks at in a conversation, and a quick test of whether some words may be in it."""

from __future__ import annotations

import re
from typing import Iterable
from unicodedata import normalize

from ...base.documents import parse_object
from ...stores.transcript import Entry
from .entries import MAX_FILES, clipped

MAX_TOOL_TEXT = 16 << 10
COMMAND_FIELDS = ("command", "cmd")
PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")
CONTROLS = bytes([*range(9), *range(11, 32), 127])
IGNORED = re.compile("[\x80-\x9f\u0300-\u036f\u200b\u2028-\u202e\u2066-\u2069]")


def passage(entry: Entry, with_tools: bool) -> tuple[str, str, int | None] | None:
    """The entry's kind, text and time in the index, if it belongs there."""
    if entry.kind in ("prompt", "message"):
        return entry.kind, clipped(entry.text), entry.at_ms
    text = _commands_and_files(entry) if with_tools and entry.kind == "tool_call" else ""
    return ("tool", clipped(text, MAX_TOOL_TEXT), entry.at_ms) if text else None


def _commands_and_files(call: Entry) -> str:
    """Not what the call writes into a file."""
    given = parse_object(call.text.encode("utf-8", "replace"))
    if given is None:  # Plain text is a patch or a script.
        found = [] if call.files else [call.text]
    else:
        found = [_as_line(given.get(field)) for field in (*COMMAND_FIELDS, *PATH_FIELDS)]
    return "\n".join(dict.fromkeys(filter(None, [*found, *call.files[:MAX_FILES]])))


def _as_line(value: object) -> str:
    words = value if isinstance(value, list) else [value]
    return " ".join(word for word in words if isinstance(word, str))


def may_hold(texts: Iterable[str], words: list[str]) -> bool:
    """False only if the client's index would not find every word in the texts.

    The index ignores case, accents and control characters. This ignores more, and finds a word within another.
    """
    missing = [_fold(word) for word in words]
    for text in texts:
        if "\x1b" in text:  # The index takes escape codes out, even from the middle of a word.
            return True
        folded = _fold(text)
        missing = [word for word in missing if word not in folded]
        if not missing:
            return True
    return False


def _fold(text: str) -> bytes:
    if not text.isascii():
        text = IGNORED.sub("", normalize("NFKD", normalize("NFKD", text).casefold()))
    return text.encode("utf-8", "replace").lower().translate(None, CONTROLS)
