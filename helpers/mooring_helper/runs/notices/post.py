"""Posts one notice. Reads {"url", "notice"} on stdin, and prints {"failure", "may_pass"}.

No exception's own text is passed on, since many of them quote the address.
"""

from __future__ import annotations

import base64
import json
import os
import socket
import sys
from urllib.error import HTTPError, URLError
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

HEADLINES = {"waiting": "An agent is waiting", "finished": "An agent has finished", "failed": "An agent has failed"}


class NoRedirects(HTTPRedirectHandler):
    """Following one would turn the POST into a GET that seems to succeed, and give the password to another server."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def build_request(url: str, notice: dict[str, object]) -> Request:
    """A webhook reads the JSON. The headers make ntfy show its `text`, and hold nothing that a user wrote."""
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "mooring",
        "X-Template": "yes",
        "X-Title": HEADLINES.get(str(notice["event"]), "Mooring"),
        "X-Message": "{{.text}}",
    }
    parts = urlsplit(url)
    login, _, server = parts.netloc.rpartition("@")
    if login:
        credentials = unquote_to_bytes(login if ":" in login else f"{login}:")
        headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
    body = json.dumps(notice, ensure_ascii=False).encode(errors="replace")
    return Request(parts._replace(netloc=server, fragment="").geturl(), body, headers, method="POST")


def explain(error: object) -> tuple[str, bool]:
    """Why it failed, and whether another try may succeed."""
    if isinstance(error, HTTPError):
        return f"the receiver answered with status {error.code}", error.code in (408, 429) or error.code >= 500
    if isinstance(error, URLError):
        return explain(error.reason)
    if isinstance(error, socket.gaierror):
        return "the receiver's name is not known there", True
    if type(error).__name__ == "SSLCertVerificationError":
        return "the receiver's certificate is not trusted there, or is for another name", False
    if type(error).__module__ == "ssl":
        return "no TLS connection could be made", True
    if isinstance(error, OSError):
        return f"the connection failed{f': {os.strerror(error.errno)}' if error.errno else ''}", True
    if isinstance(error, str):
        return "the host's Python has no TLS", False  # urllib then knows no https.
    return "the receiver's answer was not HTTP", False


def main() -> None:
    given = json.load(sys.stdin)
    failure: str | None = None
    may_pass = False
    try:
        build_opener(NoRedirects).open(build_request(given["url"], given["notice"]), timeout=60).close()
    except Exception as error:
        failure, may_pass = explain(error)
    json.dump({"failure": failure, "may_pass": may_pass}, sys.stdout)


if __name__ == "__main__":
    main()
