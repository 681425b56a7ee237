"""Carrying a checkout along with a thread. The client supplies the scripts, which are those that sandboxes use."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess

from ..base.documents import Json
from ..base.errors import Refusal
from ..places.login import read_environment
from ..plans.records import TrashEntry, drop_folder, require_entry
from ..plans.transfer import CHUNK


def plan(folder: str, arrival: str) -> Json:
    """The clone is made beside its place, and gets its name only when the thread is published."""
    return {"folder": folder, "draft": f"{os.path.dirname(folder)}/.mooring-{arrival}"}


def is_vacant(path: str) -> bool:
    return not os.path.lexists(path) or (os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path))


def pack(directory: str, script: str, sock: socket.socket) -> None:
    _run([script, "export.sh", "pack"], directory, sock.fileno(), f"git cannot read {directory}")


def unpack(entry: TrashEntry, script: str, remote: str | None, sock: socket.socket) -> None:
    """A pack that was cut short fails its own checksum."""
    draft, incoming = entry.manifest["work"]["draft"], f"{entry.folder}/work"
    with open(incoming, "xb") as file, sock.makefile("rb") as received:
        shutil.copyfileobj(received, file, CHUNK)
    os.makedirs(draft)
    try:
        _run([script, "import.sh", incoming, remote or ""], draft, subprocess.DEVNULL, "git cannot unpack the work")
    finally:
        # Another command may have dropped the move while git was still writing.
        if require_entry(entry.id).state in ("arriving", "undone"):
            drop_folder(draft)


def _run(script: list[str], directory: str, output: int, failure: str) -> None:
    env = read_environment()
    if not shutil.which("git", path=env.get("PATH")):
        raise Refusal("unsupported", "--with-work needs git on both hosts.", {"kind": "move_without_work"})
    done = subprocess.run(
        ["sh", "-c", *script], cwd=directory, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
    )
    if done.returncode:
        raise Refusal("failed", f"{failure}: {done.stderr[-2000:].decode(errors='replace').strip()}")
