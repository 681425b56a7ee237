"""The login of a restricted run."""

from __future__ import annotations

from .durable import read_document
from .sites import Site


def restricted_login(site: Site) -> dict[str, str]:
    """Variables that give the harness its access token and no refresh token.

    Only Claude Code takes a login from elsewhere than its store, which a restricted run must share to see the thread.
    """
    saved = read_document(site.place.tree, f"{site.store.path}/.credentials.json") if site.harness == "claude" else None
    login = (saved or {}).get("claudeAiOauth")
    token = login.get("accessToken") if isinstance(login, dict) else None
    return {"CLAUDE_CODE_OAUTH_TOKEN": token} if isinstance(token, str) and token else {}
