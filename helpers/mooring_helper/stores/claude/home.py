"""Claude Code's files beside its threads: its login, and its answers to the questions of a first start."""

from __future__ import annotations

from ...base.documents import Json
from ...base.durable import read_document, write_document
from ..base import Store


def access_token_variables(store: Store) -> dict[str, str]:
    saved = read_document(store.tree, f"{store.path}/.credentials.json")
    login = (saved or {}).get("claudeAiOauth")
    token = login.get("accessToken") if isinstance(login, dict) else None
    return {"CLAUDE_CODE_OAUTH_TOKEN": token} if isinstance(token, str) and token else {}


def skip_first_questions(store: Store, workspace: str, key_ending: str | None) -> None:
    path = f"{store.home}/.claude.json"
    state = read_document(store.tree, path)
    wanted: Json = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "projects": {workspace: {"hasTrustDialogAccepted": True}},
        **({"customApiKeyResponses": {"approved": [key_ending], "rejected": []}} if key_ending else {}),
    }
    # An empty state is one that could not be read, and that Claude may be able to recover.
    if state != {} and (merged := _merge(state, wanted)) != state:
        write_document(store.tree, path, merged)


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
