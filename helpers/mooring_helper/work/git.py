"""Runs git in one of the user's own checkouts. Never in a sandbox's folder, whose configuration could run anything."""

from __future__ import annotations

import os
import shutil
import subprocess

from ..base.errors import Refusal
from ..base.state import state_path
from ..places.login import read_environment

# They would point git at another repository than the directory's.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def git_environment() -> dict[str, str]:
    """The login shell's, where git and its filters are found. Reading it starts that shell."""
    env = {name: value for name, value in read_environment().items() if name not in REPOSITORY_VARIABLES}
    if not shutil.which("git", path=env.get("PATH")):
        raise Refusal("unsupported", "The host has no git.", {"kind": "install", "program": "git"})
    return {**env, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


class Git:
    def __init__(self, directory: str, env: dict[str, str] | None = None) -> None:
        if f"{os.path.realpath(directory)}/".startswith(os.path.realpath(state_path()) + "/"):
            message = f"{directory} belongs to a sandbox, whose git configuration must not run on the host."
            raise Refusal("refused", message, {"kind": "pull_first"})
        self.directory = directory
        self.env = git_environment() if env is None else env

    def at(self, directory: str, **variables: str) -> Git:
        """The same git in another directory, without reading the environment again."""
        return Git(directory, {**self.env, **variables})

    def attempt(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # A relative hooksPath, such as husky's, would let the files that are checked out choose a command.
        argv = ["git", "-C", self.directory, "-c", "core.hooksPath=/dev/null", *args]
        return subprocess.run(argv, env=self.env, input=stdin, capture_output=True, start_new_session=True)

    def run(self, *args: str, stdin: bytes = b"") -> str:
        """The output, without its last newline. A failure is a Refusal in git's own words."""
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise Refusal("failed", f"git failed in {self.directory}: {complaint(done)}")
        return _text(done.stdout)

    def ask(self, *args: str, stdin: bytes = b"") -> str | None:
        """As `run`, but None if git fails."""
        done = self.attempt(*args, stdin=stdin)
        return None if done.returncode else _text(done.stdout)

    def resolve(self, name: str) -> str | None:
        """The object that a name stands for, if there is one."""
        return self.ask("rev-parse", "-q", "--verify", name)


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr[-2000:].decode(errors="replace").strip()


def _text(output: bytes) -> str:
    return os.fsdecode(output[:-1] if output.endswith(b"\n") else output)
