"""Making a new clone on the host. The client supplies the script, which is the one that sandboxes use."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import tempfile

from ..base.errors import Refusal
from ..plans.records import drop_folder
from ..plans.recovery import publish_clone
from ..plans.transfer import CHUNK
from .git import Git, complaint

# For a checkout whose LFS files are filled in afterwards. git-lfs would log in to any server that the files name.
POINTERS_ONLY = {"GIT_LFS_SKIP_SMUDGE": "1", "GIT_CONFIG_PARAMETERS": "'lfs.url=file:///dev/null'"}


def is_vacant(path: str) -> bool:
    return not os.path.lexists(path) or (os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path))


def clone_into(git: Git, script: str, mode: str, sock: socket.socket) -> None:
    """Makes the empty `git.directory` a clone of what the client sends. A pack that was cut short is refused."""
    # The file has no name, so no crash leaves it behind.
    with tempfile.TemporaryFile(dir=git.directory) as file, sock.makefile("rb") as sent:
        shutil.copyfileobj(sent, file, CHUNK)
        file.seek(0)
        argv = ["sh", "-c", script, "import.sh", mode]
        done = subprocess.run(argv, cwd=git.directory, env=git.env, stdin=file, capture_output=True)
    if done.returncode:
        raise Refusal("failed", f"git cannot unpack the work: {complaint(done)}")


def make_clone(folder: str, script: str, mode: str, sock: socket.socket) -> None:
    """The clone is made beside its place, and gets its name only when it is whole."""
    git = Git(f"{os.path.dirname(folder)}/.mooring-{os.urandom(8).hex()}")
    os.makedirs(git.directory)
    try:
        clone_into(git, script, mode, sock)
        publish_clone(git.directory, folder)
    finally:
        drop_folder(git.directory)
