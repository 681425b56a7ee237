"""Work on its way into a sandbox. It is staged in the read-only mount, and git unpacks it inside the container."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from typing import BinaryIO

from ..base.errors import Refusal
from ..base.state import home, state_path
from ..places.login import read_environment
from ..places.sandbox.folder import Folder

STAGED = "incoming"


def stage_stream(folder: Folder, stream: socket.socket) -> None:
    """A pack that was cut short fails its own checksum."""
    with _open_staged(folder) as staged, stream.makefile("rb") as received:
        shutil.copyfileobj(received, staged, 1 << 20)


def stage_path(folder: Folder, path: str, script: str) -> None:
    """Packs a checkout of the user's. `script` is the client's `export.sh`."""
    path = os.path.realpath(os.path.join(home(), os.path.expanduser(path)))
    if not os.path.isdir(path):
        raise Refusal("missing_directory", f"The host has no directory {path}.")
    if f"{path}/".startswith(os.path.realpath(state_path()) + "/"):
        message = f"{path} belongs to a sandbox, whose git configuration must not run on the host."
        raise Refusal("refused", message, {"kind": "pull_first"})
    _pack(folder, path, script, _git_environment())


def stage_url(folder: Folder, url: str, script: str) -> None:
    """Clones with the host's credentials, which the sandbox never sees."""
    env = _git_environment()
    os.makedirs(folder.path("scratch"), 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.path("scratch")) as clone:
        _run(["git", "clone", "-q", "--bare", "--single-branch", "--", url, clone], "/", env, None, "The clone failed")
        _pack(folder, clone, script, env)


def discard_staged(folder: Folder) -> None:
    with suppress(FileNotFoundError):
        os.unlink(folder.path("tools", STAGED))


def _open_staged(folder: Folder) -> BinaryIO:
    os.makedirs(folder.path("tools"), 0o700, exist_ok=True)
    return open(folder.path("tools", STAGED), "wb")


def _git_environment() -> dict[str, str]:
    env = {**read_environment(), "GIT_TERMINAL_PROMPT": "0"}
    if not shutil.which("git", path=env.get("PATH")):
        raise Refusal("unsupported", "The host has no git.", {"kind": "start_from_client"})
    return env


def _pack(folder: Folder, path: str, script: str, env: dict[str, str]) -> None:
    with _open_staged(folder) as staged:
        _run(["sh", "-c", script, "export.sh", "pack"], path, env, staged, f"{path} cannot be read with git")


def _run(argv: list[str], directory: str, env: dict[str, str], output: BinaryIO | None, failure: str) -> None:
    done = subprocess.run(
        argv,
        cwd=directory,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=output or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    if done.returncode:
        raise Refusal("failed", f"{failure} on the host: {done.stderr[-2000:].decode(errors='replace').strip()}")
