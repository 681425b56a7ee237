"""What lets a keeper outlive the login that started it."""

from __future__ import annotations

import os
import shutil
from typing import TYPE_CHECKING

from . import ON_MAC
from .linux import logind

if TYPE_CHECKING:
    from ..base import protocol


def find_dtach(env: dict[str, str]) -> str | None:
    """Never on a Mac, whose sockets do not tell what dtach has yet to read: a takeover could not discard it."""
    return None if ON_MAC else shutil.which("dtach", path=f"{env.get('PATH', '')}:{os.defpath}")


def own_scope(warnings: list[protocol.HostWarning]) -> list[str]:
    """The prefix of the keeper's command."""
    return [] if ON_MAC else logind.own_scope(warnings)
