"""Values out of records that may hold anything. Each function gives a harmless result for the wrong type."""

from __future__ import annotations

import os
import re
from datetime import datetime
from typing import Any

from ..base.documents import Json

UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
MAX_TITLE = 200
MAX_NAME = 4096
MIN_UNIQUE_ID = 20  # Providers' ids for replies are long and random. Some gateways give all one short id, or none.
MAX_TIME_MS = 253_402_300_799_000  # The end of the year 9999.


def dig(value: object, *keys: str) -> Any:
    """`value[key][key]…`, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def name(value: object) -> str | None:
    """A short string that is not empty, such as an id, a path or a model."""
    return value if isinstance(value, str) and 0 < len(value) <= MAX_NAME else None


def count(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and 0 < value < 2**53 else 0


def title(value: object) -> str | None:
    """Text as a title: one line of bounded length."""
    if not isinstance(value, str):
        return None
    line = " ".join(value[: 20 * MAX_TITLE].split())
    return (line if len(line) <= MAX_TITLE else line[: MAX_TITLE - 1].rstrip() + "…") or None


def text(content: object) -> str:
    """A message's content as text, be it a string or a list of parts that have a `text`."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in objects(content) if isinstance(part.get("text"), str))


def time_ms(value: object) -> int | None:
    """Milliseconds since 1970, from ISO 8601 (UTC unless it says otherwise) or from a number of milliseconds."""
    if isinstance(value, str):
        value = _parse_time(value)
    return int(value) if isinstance(value, (int, float)) and 0 < value <= MAX_TIME_MS else None


def _parse_time(value: str) -> float | None:
    # Before Python 3.11, `fromisoformat` knows no "Z" and takes only three or six decimals.
    try:
        if len(value) == 24 and value[19::4] == ".Z":  # As JavaScript writes it.
            return round(datetime.fromisoformat(value[:23] + "+00:00").timestamp() * 1000)
        rest = value[19:64]
        zone = rest.lstrip(".0123456789")
        fraction = rest[: len(rest) - len(zone)]
        moment = datetime.fromisoformat(value[:19] + ("+00:00" if zone in ("", "Z") else zone))
        return moment.timestamp() * 1000 + int(fraction[1:4].ljust(3, "0"))
    except (ValueError, OverflowError):
        return None


def stamp(*files: os.stat_result | None) -> str:
    """A `Sighting.stamp` that changes when any of these files does."""
    return "/".join([f"{file.st_ino:x}.{file.st_size:x}.{file.st_mtime_ns:x}" if file else "" for file in files])


def mtime_ms(file: os.stat_result) -> int:
    return min(max(file.st_mtime_ns // 1_000_000, 0), MAX_TIME_MS)
