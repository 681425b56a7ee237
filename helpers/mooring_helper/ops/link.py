"""Requests about the link itself."""

from __future__ import annotations

from ..documents import Json

__all__ = ["echo"]


def echo(params: Json) -> Json:
    return params
