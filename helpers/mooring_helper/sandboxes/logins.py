"""Lending the host's login to a harness that runs in another home.

A refresh token often works only once, so a copy that used it would log the host out. The copy has none.
"""

from __future__ import annotations

import base64
import hashlib
import re
from contextlib import suppress
from typing import Iterator, NamedTuple

from ..documents import Json, encode, parse_object
from ..durable import read_document, write_document
from ..login import remembered_variables
from ..state import home
from ..stores import HARNESSES, store_class
from ..tree import Tree

REFRESH_TOKEN = re.compile(r"refresh(_?token)?", re.IGNORECASE)
EXPIRY_MS = ("expiresAt", "expiry_date", "expires")


class LoginFile(NamedTuple):
    variable: str  # Replaces `folder` when it is set.
    folder: str  # Under the home.
    name: str
    only: str | None = None  # The one key to copy, where the others are logins to other services.


LOGIN_FILES = {
    "claude": LoginFile("CLAUDE_CONFIG_DIR", ".claude", ".credentials.json", "claudeAiOauth"),
    "codex": LoginFile("CODEX_HOME", ".codex", "auth.json"),
    "gemini": LoginFile("GEMINI_CLI_HOME", ".", ".gemini/oauth_creds.json"),
    "opencode": LoginFile("XDG_DATA_HOME", ".local/share", "opencode/auth.json"),
    "pi": LoginFile("PI_CODING_AGENT_DIR", ".pi/agent", "auth.json"),
}


class Loan(NamedTuple):
    """`outcome` is "lent", "kept" where the other home has a login of its own, "missing" or "unsupported"."""

    outcome: str
    expires_ms: int | None = None


def store_variables() -> list[str]:
    """Those that move a harness's store, and its login with it."""
    return list({name for harness in HARNESSES for name in store_class(harness).variables})


def lend_login(harness: str, tree: Tree, other_home: str) -> Loan:
    """Writes a 0600 copy of the host's login where `harness` looks for it by default under `other_home`."""
    file = LOGIN_FILES.get(harness)
    if file is None:
        return Loan("unsupported")
    target = f"{other_home}/{file.folder}/{file.name}"
    receipt = f"{target}.borrowed"
    present = read_document(tree, target)
    if present and _digest(present) != read_document(tree, receipt):
        return Loan("kept")
    folder = remembered_variables(store_variables()).get(file.variable) or f"{home()}/{file.folder}"
    login = read_document(Tree(), f"{folder}/{file.name}") or {}
    copy = _without_refresh({key: value for key, value in login.items() if file.only in (None, key)})
    if not copy:
        return Loan("missing")
    write_document(tree, target, copy)
    write_document(tree, receipt, _digest(copy))
    return Loan("lent", min(_expiries_ms(copy), default=None))


def _digest(login: Json) -> Json:
    return {"v": 1, "sha256": hashlib.sha256(encode(login)).hexdigest()}


def _without_refresh(login: Json) -> Json:
    """The key stays, empty, since Codex rejects a file without it."""
    return {
        key: "" if REFRESH_TOKEN.fullmatch(key) else _without_refresh(value) if isinstance(value, dict) else value
        for key, value in login.items()
    }


def _expiries_ms(login: Json) -> Iterator[int]:
    for key, value in login.items():
        if isinstance(value, dict):
            yield from _expiries_ms(value)
        elif key in EXPIRY_MS and isinstance(value, int) and value > 0:
            yield value
        elif key == "access_token" and isinstance(value, str):
            # It may be a JSON Web Token, which says when it expires.
            with suppress(IndexError, KeyError, TypeError, ValueError):
                yield int((parse_object(base64.urlsafe_b64decode(value.split(".")[1] + "==")) or {})["exp"]) * 1000
