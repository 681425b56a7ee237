"""Reading the command line of a harness's process."""

from __future__ import annotations

import os

from ..system.processes import Process

INTERPRETERS = ("node", "nodejs", "bun", "deno")


def program(process: Process) -> tuple[str, list[str]]:
    """The path of what a process runs, and its arguments. Under Node and its like, that is the script."""
    words = process.argv
    if words and os.path.basename(words[0]) in INTERPRETERS:
        script = next((at for at, word in enumerate(words) if at and not word.startswith("-")), 0)
        words = words[script:]
    return (words[0], words[1:]) if words else ("", [])


def option(args: list[str], *names: str) -> str | None:
    """The last value given as `NAME VALUE` or `NAME=VALUE`, before any `--`."""
    found = None
    words = _options(args)
    for word, following in zip(words, [*words[1:], "-"]):
        name, equals, value = word.partition("=")
        if name in names and (equals or not following.startswith("-")):
            found = value if equals else following
    return found


def has_flag(args: list[str], *names: str) -> bool:
    return any(word.partition("=")[0] in names for word in _options(args))


def _options(args: list[str]) -> list[str]:
    return args[: args.index("--")] if "--" in args else args
