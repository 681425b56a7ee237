"""Single records of a Claude Code transcript."""

from __future__ import annotations

import re

from ...base.documents import Json, parse_object
from ..values import dig, objects

INJECTED = re.compile(
    r"\s*(<(local-command-\w+|system-reminder|task-notification|bash-std(out|err)|ide_\w+|session-start-hook)>"
    r"|\[Request interrupted by user)"
)


def last_envelope(data: bytes) -> Json | None:
    """The fields from `uuid` on of the last record in `data`. They end its line, so its bulk need not be parsed."""
    start = data.rfind(b',"uuid":"')
    if start < 0:
        return None
    dated = data.rfind(b',"timestamp":"', max(0, start - 40), start)  # It comes just before or after.
    fields = parse_object(b"{" + data[(start if dated < 0 else dated) + 1 :].partition(b"\n")[0])
    return fields if fields and "cwd" in fields and "timestamp" in fields else None


def outline(line: bytes) -> Json:
    """A record, less the injected context and request dumps that make up most of a transcript's bytes."""
    if line.startswith(b'{"type":"api-request'):
        return {}
    start, found, rest = line[:300].partition(b',"attachment":{"type":"')
    if found and len(rest) > 20 and not rest.startswith(b"queued_command"):
        links, envelope = parse_object(start + b"}"), last_envelope(line)
        if links and envelope:
            return {**links, **envelope}
    return parse_object(line) or {}


def typed_text(record: Json) -> str:
    """What a person typed, be it a prompt or a slash command. Claude also files much of its own under `user`."""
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
