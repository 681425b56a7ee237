"""A place is where stores and runs live: the host itself, or one of its sandboxes."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Iterable

from ..base.errors import Refusal
from ..base.state import home, state_path
from ..base.tree import Tree
from ..system.processes import ProcessTable, read_table
from . import login

if TYPE_CHECKING:
    from ..base import protocol


PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Place:
    """The host. Every path is spelled as a harness running in the place sees it."""

    sandbox: str | None = None

    def __init__(self) -> None:
        self.tree = Tree()
        self.home = home()
        self.run_folder = state_path("run")

    def look(self) -> ProcessTable:
        """The processes running here now. Raises CannotTell rather than give a table that may lack one."""
        if not os.path.isdir(state_path("sandboxes")):
            return read_table()
        from .sandbox.table import without_sandboxes

        return without_sandboxes(read_table())

    def environment(self) -> dict[str, str]:
        """What a harness launched here starts with."""
        return login.read_environment()

    def store_environments(self, variables: Iterable[str]) -> list[dict[str, str]]:
        """Settings of `variables` under which the user may have run a harness. Asked at every listing."""
        return [login.remembered_variables(variables), dict(os.environ)]

    def is_directory(self, path: str) -> bool:
        return os.path.isdir(path)

    def resolve_directory(self, typed: str) -> str:
        relative = typed[2:] if typed == "~" or typed.startswith("~/") else typed
        resolved = self.tree.real_path(os.path.normpath(os.path.join(self.home, relative)))
        if not self.is_directory(resolved):
            raise Refusal("missing_directory", f"{resolved} is not a directory.")
        return resolved

    def start_keeper(
        self, folder: str, use_dtach: bool, env: dict[str, str], warnings: list[protocol.HostWarning]
    ) -> None:
        """Starts the keeper of the run in `folder`, detached from this process. `env` is only searched for dtach."""
        from ..system.detaching import find_dtach, own_scope

        dtach = find_dtach(env) if use_dtach else None
        argv = [*own_scope(warnings), *keeper_command(sys.executable, PACKAGE_FOLDER, folder, dtach)]
        kept = ("HOME", "PATH", "LD_LIBRARY_PATH", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
        self.execute(argv, {name: os.environ[name] for name in kept if name in os.environ}, folder)

    def execute(self, argv: list[str], env: dict[str, str], directory: str) -> None:
        """Runs a short command here, and raises a Refusal if it fails."""
        import subprocess

        try:
            done = subprocess.run(
                argv,
                env=env,
                cwd=directory,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                timeout=60,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise Refusal("failed", f"{argv[0]} could not be run: {error}") from error
        if done.returncode:
            raise Refusal("failed", f"{argv[0]} failed: {done.stdout[-2000:].decode(errors='replace').strip()}")


def keeper_command(python: str, package: str, folder: str, dtach: str | None) -> list[str]:
    """The command that starts a keeper and returns. It must be run with `folder` as its working directory."""
    keeper = [python, "-I", "-S", "-X", "utf8", f"{package}/keeper/__main__.py", folder]
    return [dtach, "-n", "dtach.sock", "-E", "-z", *keeper, "dtach"] if dtach else [*keeper, "pty"]


def all_places() -> list[Place]:
    if not os.path.isdir(state_path("sandboxes")):
        return [Place()]
    from .sandbox.place import sandbox_places

    return [Place(), *sandbox_places()]


def find_place(sandbox: str | None) -> Place:
    if sandbox is None:
        return Place()
    from .sandbox.place import find_sandbox

    return find_sandbox(sandbox)
