"""Leaving out of a launch the flags that the installed harness is too old to know."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ..base.durable import read_document, write_document
from ..places.place import Place

HELP_WAIT_S = 20
# A version manager's shim stays the same while the program behind it changes.
REMEMBERED_S = 3600


def without_unknown_flags(place: Place, argv: list[str], env: dict[str, str], newer: tuple[str, ...]) -> list[str]:
    """Drops those of `newer` that the program's help does not name. If it gives no help, all stay."""
    end = argv.index("--") if "--" in argv else len(argv)
    doubted = sorted(set(newer).intersection(argv[1:end]))
    program = _find_program(argv[0], env) if doubted else None
    if program is None:
        return argv
    found, path = os.stat(program), f"{place.run_folder}/flags.json"
    stamp = [program, found.st_ctime_ns, found.st_size, int(time.time() // REMEMBERED_S)]
    all_known = {"v": 1, "program": stamp, "flags": doubted}
    with suppress(OSError):
        if read_document(place.tree, path) == all_known:
            return argv
    help_text = _read_help(program, env)
    if not help_text:
        return argv
    unknown = [flag for flag in doubted if flag not in help_text]
    if not unknown:
        with suppress(OSError):
            write_document(place.tree, path, all_known, sync=False)
    return [word for word in argv[:end] if word not in unknown] + argv[end:]


def _find_program(name: str, env: dict[str, str]) -> str | None:
    paths = (os.path.join(folder, name) for folder in os.get_exec_path(env))
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _read_help(program: str, env: dict[str, str]) -> str:
    import subprocess

    try:
        output = subprocess.check_output(
            [program, "--help"], env=env, stdin=subprocess.DEVNULL, timeout=HELP_WAIT_S, start_new_session=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return output.decode(errors="replace")
