"""Copilot CLI's questions, which are framed."""

from __future__ import annotations

from ...base.picture import Picture
from ..dialogs import Dialog, read_framed


def read(picture: Picture) -> Dialog | None:
    return read_framed(picture.lines(), "❯")
