"""The read-only mount: what Mooring puts into a container, whatever its image."""

from __future__ import annotations

import fcntl
import os
import shutil
from contextlib import suppress

from ...base.tree import Tree
from ..place import PACKAGE_FOLDER
from .folder import HOME, TOOLS, Folder

# The helper is installed in a folder named after its content, so each version gets a copy of its own.
VERSION = os.path.basename(os.path.dirname(PACKAGE_FOLDER))
INNER_PACKAGE = f"{TOOLS}/{VERSION}/{os.path.basename(PACKAGE_FOLDER)}"


def inside_command(program: str) -> list[str]:
    return ["python3", "-I", "-S", f"{INNER_PACKAGE}/sandboxes/inside/{program}.py"]


def install(folder: Folder, uid: int, gid: int) -> None:
    """Everything that a container needs in order to start. The caller holds the lock."""
    install_code(folder)
    users = ["root:x:0:0::/root:/bin/sh", "nobody:x:65534:65534::/:/bin/false"]
    # The first entry with an id wins, and under a rootless engine the agent's is 0.
    _write(folder, "passwd", "\n".join([f"agent:x:{uid}:{gid}::{HOME}:/bin/bash", *users, ""]))
    _write(folder, "group", f"agent:x:{gid}:\nroot:x:0:\ntty:x:5:\nnogroup:x:65534:\n")
    with open(os.path.join(PACKAGE_FOLDER, "sandboxes", "inside", "main.py")) as main:
        _write(folder, "main.py", main.read())


def install_code(folder: Folder) -> None:
    target = folder.path("tools", VERSION)
    if os.path.isdir(target):
        _mend(folder, os.path.join(target, os.path.basename(PACKAGE_FOLDER)))
    else:
        _compile_keeper()
        draft = folder.path("scratch", os.urandom(6).hex())
        shutil.copytree(PACKAGE_FOLDER, os.path.join(draft, os.path.basename(PACKAGE_FOLDER)), copy_function=_copy)
        os.makedirs(folder.path("tools"), 0o700, exist_ok=True)
        try:
            os.rename(draft, target)
        except OSError:
            shutil.rmtree(draft)
            if not os.path.isdir(target):
                raise


def mark_used(folder: Folder) -> None:
    """Restarts the container's idle timer."""
    with suppress(OSError):
        os.utime(folder.path("tools"))


def is_timer_running(folder: Folder) -> bool:
    """The main process of a container with an idle time holds this lock, except from when it decides to end."""
    with Tree().folder(folder.path("tools")) as tools:
        try:
            fcntl.flock(tools, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _compile_keeper() -> None:
    """The container cannot cache bytecode in a read-only mount, but uses the host's if their Pythons agree."""
    import compileall

    for room in ("base", "keeper", "leases", "system"):
        compileall.compile_dir(f"{PACKAGE_FOLDER}/{room}", quiet=2)
    compileall.compile_dir(f"{PACKAGE_FOLDER}/stores", maxlevels=0, quiet=2)


def _mend(folder: Folder, package: str) -> None:
    """Each login checks and mends the host's package. A link to a file that it replaced would keep the damage."""
    for parent, _, names in os.walk(PACKAGE_FOLDER):
        for name in names:
            source, target = f"{parent}/{name}", f"{package}{parent[len(PACKAGE_FOLDER) :]}/{name}"
            stamp = _stamp(target)
            # Missing bytecode does no harm.
            if (stamp or name.endswith(".py")) and stamp != _stamp(source):
                draft = folder.path("scratch", os.urandom(6).hex())
                for needed in (draft, target):
                    os.makedirs(os.path.dirname(needed), exist_ok=True)
                _copy(source, draft)
                with suppress(FileNotFoundError):
                    os.replace(draft, target)
                    os.unlink(draft)  # It stays if another helper has just made the same link.


def _stamp(path: str) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        found = os.stat(path)
        return found.st_size, found.st_mtime_ns
    return None


def _copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except FileNotFoundError:
        pass  # Bytecode that another helper was still writing.
    except OSError:
        shutil.copy2(source, target)


def _write(folder: Folder, name: str, text: str) -> None:
    path = folder.path("tools", name)
    with suppress(FileNotFoundError), open(path) as present:
        if present.read() == text:
            return
    with open(f"{path}.new", "w") as draft:
        draft.write(text)
    os.rename(f"{path}.new", path)
