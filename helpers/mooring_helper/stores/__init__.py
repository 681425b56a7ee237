"""One module for each harness's store, each with a `Store` subclass exported as `STORE`."""

from __future__ import annotations

from importlib import import_module

from .base import Store

HARNESSES = ("claude", "codex", "opencode", "opencode2", "grok", "pi", "gemini", "copilot", "qwen", "kilo", "omp")
# Goes up when a reader gives another result for the same file, so that clients index their threads again.
READERS_VERSION = 2


def store_class(harness: str) -> type[Store]:
    found: type[Store] = import_module(f".{harness}", __name__).STORE
    return found
