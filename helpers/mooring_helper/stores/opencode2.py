"""OpenCode 2: the same database as OpenCode, with tables of its own."""

from __future__ import annotations

from ..base.errors import Refusal
from .base import MoveNeeds
from .opencode import OpenCodeStore


class OpenCode2Store(OpenCodeStore):
    harness = "opencode2"
    login_file = None
    label = "OpenCode 2"
    table = "session_v2"
    messages = "session_message"

    def move_needs(self, thread: str) -> MoveNeeds:
        raise Refusal(
            "unsupported",
            "A thread of OpenCode 2 cannot be moved: parts of it lie in tables that all threads share.",
            {"kind": "resume_in_place"},
        )


STORE = OpenCode2Store
