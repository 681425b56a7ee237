"""Answering the questions that a harness asks in a new home, for a launch that nobody will be watching."""

from __future__ import annotations

import os

from ..documents import Json
from ..durable import MAX_DOCUMENT, read_document, write_document
from ..tree import Tree
from .folder import HOME, WORK


def skip_questions(harness: str, tree: Tree, key_ending: str | None) -> None:
    """Trusts the workspace, and the API key that ends as given. What the home has settled already stays."""
    if harness == "claude":
        _settle_claude(tree, key_ending)
    elif harness == "codex":
        _settle_codex(tree)


def _settle_claude(tree: Tree, key_ending: str | None) -> None:
    path = f"{HOME}/.claude.json"
    state = read_document(tree, path)
    wanted: Json = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "projects": {WORK: {"hasTrustDialogAccepted": True}},
        **({"customApiKeyResponses": {"approved": [key_ending], "rejected": []}} if key_ending else {}),
    }
    # An empty state is one that could not be read, and that Claude may be able to recover.
    if state != {} and (merged := _merge(state, wanted)) != state:
        write_document(tree, path, merged)


def _merge(present: object, wanted: Json) -> Json:
    merged = dict(present) if isinstance(present, dict) else {}
    for key, value in wanted.items():
        old = merged.get(key)
        if isinstance(value, dict):
            merged[key] = _merge(old, value)
        elif isinstance(value, list) and isinstance(old, list):
            merged[key] = old + [item for item in value if item not in old]
        else:
            merged[key] = value
    return merged


def _settle_codex(tree: Tree) -> None:
    with open(tree.open_fd(f"{HOME}/.codex/config.toml", os.O_RDWR | os.O_CREAT | os.O_APPEND), "r+b") as config:
        if f'"{WORK}"'.encode() not in config.read(MAX_DOCUMENT):
            config.write(f'\n[projects."{WORK}"]\ntrust_level = "trusted"\n'.encode())
