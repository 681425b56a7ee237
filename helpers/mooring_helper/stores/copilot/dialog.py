"""Copilot CLI's questions, which are framed."""

from __future__ import annotations

from ...base.picture import Picture
from ..dialogs import Dialog, read_framed


def read(picture: Picture) -> Dialog | None:
    dialog = read_framed(picture.lines(), "❯")
    if dialog and dialog.labels[-1].endswith("(Esc to stop)"):
        return dialog._replace(labels=[*dialog.labels[:-1], "No, and stop"], by_escape=len(dialog.labels) - 1)
    return dialog.without(("Other",)) if dialog else None
