"""oh-my-pi's request to use a tool, which is framed."""

from __future__ import annotations

from ...base.picture import Picture
from ..dialogs import Dialog, read_framed


def read(picture: Picture) -> Dialog | None:
    dialog = read_framed(picture.lines(), "❯", heading="Allow tool: ")
    return dialog if dialog and dialog.labels == ["Approve", "Deny"] else None
