"""Failures that reach the user."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import protocol


class Refusal(Exception):
    """A request that cannot be done. `message` is a sentence; the client puts `remedy` into words."""

    def __init__(self, code: protocol.ErrorCode, message: str, remedy: protocol.Remedy | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remedy = remedy

    @property
    def sentence(self) -> str:
        return self.message


class Obstacle(Refusal):
    """A refusal whose message is a clause, such as "it is running", so that it fits into a longer sentence."""

    @property
    def sentence(self) -> str:
        return f"{self.message}."


class CannotTell(Obstacle):
    """A look at the world failed. It proves nothing, so it frees nothing."""

    def __init__(self, message: str) -> None:
        super().__init__("unknown_state", message)
