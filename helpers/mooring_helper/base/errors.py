"""Failures that reach the user. The codes are those of `src/core/errors.ts`."""

from __future__ import annotations


class Refusal(Exception):
    """A request that cannot be done: what failed and why, and what to do next."""

    def __init__(self, code: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint


class CannotTell(Refusal):
    """A look at the world failed. It proves nothing, so it frees nothing."""

    def __init__(self, message: str) -> None:
        super().__init__("unknown_state", message)
