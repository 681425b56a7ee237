"""Kilo's screen is OpenCode's."""

from __future__ import annotations

from ..opencode.screen import OpenCodeScreen

READER = OpenCodeScreen()
