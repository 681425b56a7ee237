"""Telling what a person typed from what Claude Code files under `user` by itself."""

from __future__ import annotations

import re

from ...documents import Json
from ..values import dig, objects

INJECTED = re.compile(
    r"\s*(<(local-command-\w+|system-reminder|task-notification|bash-std(out|err)|ide_\w+|session-start-hook)>"
    r"|\[Request interrupted by user)"
)


def typed_text(record: Json) -> str:
    """The prompt in a record, a slash command as it was typed, or nothing."""
    if dig(record, "attachment", "type") == "queued_command":  # Typed while a turn was under way.
        content = record["attachment"].get("prompt")
    elif record.get("type") == "user" and not record.get("isMeta") and not record.get("isCompactSummary"):
        content = dig(record, "message", "content")
    else:
        return ""
    parts = [content] if isinstance(content, str) else [_part_text(part) for part in objects(content)]
    return "\n".join(_as_typed(part) for part in parts if isinstance(part, str) and not INJECTED.match(part))


def _part_text(part: Json) -> object:
    return "[image]" if part.get("type") == "image" else part.get("text")


def _as_typed(text: str) -> str:
    if text.startswith("<bash-input>"):
        return "!" + _tagged(text, "bash-input")
    if text.startswith(("<command-name>", "<command-message>")):
        return f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}".strip()
    return text


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
