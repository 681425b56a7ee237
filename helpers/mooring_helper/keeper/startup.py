"""From a bare process to a keeper that holds its leases and is on record."""

from __future__ import annotations

import array
import fcntl
import os
import signal
import socket
import termios
import time
from contextlib import suppress

from ..base.documents import Json
from ..base.errors import Refusal
from ..leases.lease import Lease
from ..leases.records import Run, read_run, write_run
from ..places.place import Place
from ..places.sandbox.folder import RUN as SANDBOX_RUN_FOLDER
from ..stores.storeless import open_store
from ..system import calls, sockets
from ..system.locks import try_lock
from ..system.processes import own_namespace, read_process
from . import frames
from .connection import Connection
from .flags import without_unknown_flags
from .journal import Journal
from .loop import Loop
from .requests import Requests
from .ssh_agent import SshAgent
from .supervisor import Supervisor
from .terminal import DtachTerminal, Terminal
from .threads import Threads

LOCK_WAIT_S = 15.0
FAREWELL_S = 60.0
WITHDRAWN = Refusal("withdrawn", "the launch was delayed, and its lease was withdrawn")


def main(folder: str, under_dtach: bool) -> None:
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_IGN)
    if not under_dtach:
        if os.fork():
            os._exit(0)
        os.setsid()
    slave = os.dup(0) if under_dtach else -1
    _redirect(f"{folder}/keeper.log")
    place = Place()
    place.run_folder = os.path.dirname(os.path.dirname(folder))
    place.tree.in_sandbox = place.run_folder == SANDBOX_RUN_FOLDER
    launcher = sockets.connect(place.tree, f"{folder}/launch.sock", 60)
    stdio = _receive_descriptors(launcher)
    launch = frames.receive_message(launcher)
    loop = Loop()
    try:
        run_lock, run, lease = _register(place, folder, launch)
        witness = try_lock(place.tree, f"{folder}/witness")
        assert witness is not None
        terminal = _join_dtach(loop, place, folder, slave) if under_dtach else _open_pty(loop)
        journal = Journal(place, run)
        agent = SshAgent(folder, launch["env"], launch.get("followsAgent") is True)
        requests = Requests(loop, sockets.listen(place.tree, f"{folder}/keeper.sock"), terminal, journal, agent, launch)
        store = open_store(run.harness, place.tree, launch["home"], launch["storeEnv"])
    except (OSError, Refusal) as error:
        launcher.sendall(frames.message({"event": "failed", **_describe(error)}))
        return
    os.chdir("/")
    if run.mode == "interactive":
        launch["argv"] = without_unknown_flags(place, launch["argv"], launch["env"], store.newer_flags)
    calls.adopt_orphans()
    calls.return_large_blocks()
    threads = Threads(loop, place, store, journal, lease)
    supervisor = Supervisor(loop, place, launch, journal, terminal, requests, threads)
    _route_signals(loop, supervisor)
    supervisor.on_ended = lambda: os.close(run_lock)
    waiting = supervisor.supervise(Connection(loop, launcher), stdio, witness)
    if "MOORING_BOARD_TOKEN" in launch["env"]:
        from .board_token import give_back

        give_back(launch["env"], run.id)
    loop.run_until(lambda: not any(connection.backlog for connection in waiting), FAREWELL_S)


def _register(place: Place, folder: str, launch: Json) -> tuple[int, Run, Lease | None]:
    """Takes the run's lock and its lease, and only then records this process. No harness starts before that."""
    try:
        run_lock = try_lock(place.tree, f"{folder}/lock", create=False)
    except FileNotFoundError:
        raise WITHDRAWN from None
    deadline = time.monotonic() + LOCK_WAIT_S
    run = read_run(place, os.path.basename(folder))
    if run is None or run_lock is None or run.keeper_pid:
        raise WITHDRAWN
    lease = Lease(place, run.store, run.thread) if run.thread else None
    while lease:
        ours = lease.reclaim(run.id)
        if ours:
            break
        if ours is False or time.monotonic() > deadline:
            raise WITHDRAWN
        time.sleep(0.005)  # Another command holds the lock for a moment, to see whose it is.
    me = read_process(os.getpid())
    assert me
    run = run._replace(keeper_pid=me.pid, keeper_ticks=me.start_ticks, namespace=own_namespace())
    write_run(place, run, sync=True)
    return run_lock, run, lease


def _describe(error: OSError | Refusal) -> Json:
    if isinstance(error, Refusal):
        return {"code": error.code, "message": error.message}
    import errno

    return {"code": "disk_full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "failed", "message": str(error)}


def _redirect(log: str) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for target in (0, 1, 2):
        os.dup2(null, target)
    os.close(null)
    with suppress(OSError), open(log, "ab") as file:
        os.dup2(file.fileno(), 2)


def _receive_descriptors(launcher: socket.socket) -> list[int]:
    """The launcher's first byte carries a gated command's stdin, stdout and stderr, or nothing."""
    fds = array.array("i")
    for _, _, data in launcher.recvmsg(1, socket.CMSG_SPACE(3 * fds.itemsize))[1]:
        fds.frombytes(data)
    for fd in fds:
        os.set_inheritable(fd, False)
    return list(fds)


def _join_dtach(loop: Loop, place: Place, folder: str, slave: int) -> Terminal:
    sock = sockets.connect(place.tree, f"{folder}/dtach.sock", 60)
    os.unlink(f"{folder}/dtach.sock")  # Nobody can now attach behind the fence.
    return DtachTerminal(loop, sock, slave)


def _open_pty(loop: Loop) -> Terminal:
    master, slave = os.openpty()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    return Terminal(loop, master, slave)


def _route_signals(loop: Loop, supervisor: Supervisor) -> None:
    read, write = os.pipe()
    os.set_blocking(read, False)
    os.set_blocking(write, False)
    signal.set_wakeup_fd(write, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)

    def arrived() -> None:
        for number in set(os.read(read, 4096)) - {signal.SIGCHLD}:
            supervisor.interrupt(f"its keeper got {signal.Signals(number).name}")
        supervisor.reap()

    loop.readers[read] = arrived
