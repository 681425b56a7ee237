"""Building entries from values that may be anything."""

from __future__ import annotations

import json
import re
from typing import Iterator

from .transcript import Entry
from .values import dig, name

WRITING_TOOLS = ("write", "edit", "multiedit", "create", "write_file", "replace", "search_replace")
PATH_KEYS = ("filePath", "file_path", "path")
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,4096})$", re.MULTILINE)


def said(
    kind: str, text: object, at_ms: int | None, model: str | None = None, ends_turn: bool = False
) -> Iterator[Entry]:
    """A prompt or a message, unless it is blank."""
    if isinstance(text, str) and text.strip():
        yield Entry(kind, text, at_ms, model, ends_turn=ends_turn)


def tool_call(tool: object, arguments: object, call: object, at_ms: int | None, model: str | None) -> Entry:
    return Entry("tool_call", as_text(arguments), at_ms, model, name(tool), name(call), files=_files(tool, arguments))


def tool_result(output: object, call: object, at_ms: int | None, failed: bool) -> Entry:
    return Entry("tool_result", as_text(output), at_ms, call=name(call), failed=failed)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def dollars(value: object) -> float | None:
    """These harnesses record 0 for a model whose price they do not know."""
    return float(value) if isinstance(value, (int, float)) and 0 < value < 2**53 else None


def _files(tool: object, arguments: object) -> tuple[str, ...]:
    if tool in ("apply_patch", "patch"):
        patch = arguments if isinstance(arguments, str) else dig(arguments, "patchText") or dig(arguments, "input")
        return tuple(PATCHED_FILE.findall(patch)) if isinstance(patch, str) else ()
    paths = (name(dig(arguments, key)) for key in PATH_KEYS) if tool in WRITING_TOOLS else ()
    return tuple(filter(None, paths))[:1]
