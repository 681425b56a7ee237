"""Starting the harness in the foreground of the keeper's terminal."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from ..base.errors import Refusal
from ..system import calls

# High enough that Node hands it on to the programs that it starts.
WITNESS_FD = 200


def spawn(argv: list[str], env: dict[str, str], directory: str, tty: int, stdio: list[int], witness: int) -> int:
    """Gives the pid once the program is running."""
    keeper = os.getpid()
    failure_read, failure_write = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            # In a group of its own, a Ctrl-C reaches the harness and not the keeper.
            os.setpgid(0, 0)
            os.tcsetpgrp(tty, os.getpid())
            signal.set_wakeup_fd(-1)
            for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
                signal.signal(number, signal.SIG_DFL)
            calls.end_with_parent()
            if os.getppid() == keeper:
                for target, fd in enumerate(stdio):
                    os.dup2(fd, target)
                with suppress(OSError):
                    os.dup2(witness, WITNESS_FD)
                os.chdir(directory)
                os.execvpe(argv[0], argv, env)
        except BaseException as error:
            os.write(failure_write, _explain(error, argv, env).encode(errors="replace")[:4000])
        finally:
            os._exit(127)
    os.close(failure_write)
    with open(failure_read, "rb") as failure:
        reason = failure.read().decode(errors="replace")
    if reason:
        os.waitpid(pid, 0)
        raise Refusal("harness_failed", reason)
    return pid


def exit_status(wait_status: int) -> int:
    """As a shell reports it."""
    return 128 + os.WTERMSIG(wait_status) if os.WIFSIGNALED(wait_status) else os.WEXITSTATUS(wait_status)


def _explain(error: BaseException, argv: list[str], env: dict[str, str]) -> str:
    if isinstance(error, FileNotFoundError) and "/" not in argv[0]:
        return f"{argv[0]} was not found on the PATH of the login shell: {env.get('PATH', os.defpath)}"
    return f"{argv[0]} could not be started: {error}"
