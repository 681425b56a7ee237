"""Running the system's own programs, whatever the user's PATH and language."""

from __future__ import annotations

import subprocess

from ...base.errors import CannotTell
from .. import UTF8_LOCALE

# Under a locale without UTF-8, `ps` and `lsof` would escape or drop the other letters of a path.
ENVIRONMENT = {"PATH": "/bin:/usr/bin:/sbin:/usr/sbin", "LC_CTYPE": UTF8_LOCALE, "LC_TIME": "C", "TZ": "UTC0"}
WAIT_S = 30


def output(*argv: str) -> str:
    """What the program prints. Status 1 is no failure: `ps` and `lsof` give it for a process that has ended."""
    try:
        done = subprocess.run(
            argv, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True, timeout=WAIT_S
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise CannotTell(f"{argv[0]} could not be run: {error}") from error
    if done.returncode not in (0, 1):
        raise CannotTell(f"{argv[0]} failed with status {done.returncode}")
    return done.stdout.decode(errors="surrogateescape")
