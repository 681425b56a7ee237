"""JSON documents, read without trust."""

from __future__ import annotations

import json
from typing import Any, Dict

Json = Dict[str, Any]

_decode = json.JSONDecoder().raw_decode
_encode = json.JSONEncoder(separators=(",", ":")).encode


def parse_object(raw: bytes) -> Json | None:
    """The object in `raw`, or None if it holds anything else. Bytes that are not UTF-8 are replaced."""
    text = raw.decode("utf-8", "replace").lstrip("\ufeff \t\r\n")
    try:
        value, end = _decode(text)  # `decode` adds two searches for white space, which thousands of records would feel.
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and not text[end:].strip(" \t\r\n") else None


def encode(value: object) -> bytes:
    return _encode(value).encode()
