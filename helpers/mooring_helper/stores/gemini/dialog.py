"""Gemini CLI's questions, which are framed."""

from __future__ import annotations

from ...base.picture import Picture
from ..dialogs import Dialog, read_framed

# These open an editor, or a field for text.
NOT_CHOICES = ("Modify with external editor", "Enter a custom value", "Type your feedback")


def read(picture: Picture) -> Dialog | None:
    dialog = read_framed(picture.lines(), "●")
    return dialog.without(NOT_CHOICES) if dialog else None
