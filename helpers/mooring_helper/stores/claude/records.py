"""Single records of a Claude Code transcript."""

from __future__ import annotations

import re

from ...base.documents import Json, parse_object
from ..values import dig, name, objects
from ..wrappers import Wrappers

CONTEXT = Wrappers(
    r"local-command-\w+|system-reminder|system_instruction|task-notification|bash-stdout|bash-stderr|ide_\w+|[\w-]+-hook"
)
# Early versions do not mark these as their own.
NOTICES = ("This session is being continued from a previous conversation", "Stop hook feedback:")
INTERRUPTION = re.compile(r"\s*\[Request interrupted by user[^]\n]*\]\s*")
ATTACHMENT = b',"attachment":{"type":"'
# One of these is near the end of every record that matters, in every version.
MATTERS = re.compile(rb'"(?:cwd|uuid|customTitle|modelUsage)":')
ENDING = 1000
RECORD_START = b'{"parentUuid":'


def last_envelope(data: bytes) -> Json | None:
    """The fields from `uuid` on of the last record in `data`. They end its line, so its bulk need not be parsed."""
    start = data.rfind(b',"uuid":"')
    if start < 0:
        return None
    dated = data.rfind(b',"timestamp":"', max(0, start - 40), start)  # It comes just before or after.
    fields = parse_object(b"{" + data[(start if dated < 0 else dated) + 1 :].partition(b"\n")[0])
    return fields if fields and "cwd" in fields and "timestamp" in fields else None


def is_bulk(line: bytes) -> bool:
    """Whether a line is injected context or a request dump, which make up most of a transcript's bytes.

    Its end must agree with its start, since another record may have been glued to a torn one.
    """
    if len(line) < ENDING:
        return False
    if line.startswith(b'{"type":"api-request'):
        return not MATTERS.search(line, len(line) - ENDING)
    at = line.find(ATTACHMENT, 0, 300)
    if at < 0 or line.startswith(b"queued_command", at + len(ATTACHMENT)):
        return False
    return line.rfind(b'"type":"attachment"', -ENDING) > line.rfind(RECORD_START, -ENDING)


def links_of_bulk(line: bytes) -> Json | None:
    """What the tree needs of a line that `is_bulk`; None if the line has to be parsed for that."""
    start, found, _ = line[:300].partition(ATTACHMENT)
    if not found:
        return {}
    links, envelope = parse_object(start + b"}"), last_envelope(line)
    return {**links, **envelope, "type": "attachment"} if links and envelope else None


def model_of(record: Json) -> str | None:
    model = name(dig(record, "message", "model"))
    return None if model == "<synthetic>" else model


def typed_text(record: Json) -> str:
    """What a person typed, be it a prompt or a slash command. Claude also files much of its own under `user`."""
    if dig(record, "attachment", "type") == "queued_command":  # Typed while a turn was under way.
        content = record["attachment"].get("prompt")
    elif record.get("type") == "user" and not record.get("isMeta") and not record.get("isCompactSummary"):
        content = dig(record, "message", "content")
    else:
        return ""
    parts = [content] if isinstance(content, str) else [_part_text(part) for part in objects(content)]
    return "\n".join(filter(None, (as_typed(part) for part in parts if isinstance(part, str))))


def _part_text(part: Json) -> object:
    return "[image]" if part.get("type") == "image" else part.get("text")


def as_typed(text: str) -> str:
    text = CONTEXT.remove(text)
    if text.startswith(NOTICES):
        return ""
    interruption = INTERRUPTION.match(text)
    if interruption:
        return text[interruption.end() :]
    if text.startswith("<bash-input>"):
        return "!" + _tagged(text, "bash-input")
    if text.startswith(("<command-name>", "<command-message>")):
        return f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}".strip()
    return text


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
