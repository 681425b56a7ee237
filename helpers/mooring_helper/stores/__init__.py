"""One module for each harness's store, each with a `Store` subclass exported as `STORE`."""

from __future__ import annotations

from importlib import import_module

from .base import Store

HARNESSES = ("claude", "codex", "opencode", "opencode2", "grok", "pi", "gemini", "copilot")


def store_class(harness: str) -> type[Store]:
    found: type[Store] = import_module(f".{harness}", __name__).STORE
    return found
