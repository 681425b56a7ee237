"""Runs a machine's commands, on pipes or a pty, and relays their input and output.

It stays in the background and forks for each command, which costs a fraction of starting Python. A command is five
connections in a row: stdin, stdout, stderr, and two for JSON lines. On one the command and then orders come in; on the
other the pid and then the exit go out.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import select
import signal
import socket
import struct
import termios
import threading
from typing import IO, Any, NoReturn

SOCKET = "/var/lib/relay.sock"
ORDERS, EVENTS = 3, 4
CHUNK = 65536


def write_all(fd: int, data: bytes) -> None:
    while data:
        data = data[os.write(fd, data) :]


def report(**event: object) -> None:
    write_all(EVENTS, json.dumps(event).encode() + b"\n")


def finish(status: int, **more: object) -> NoReturn:
    report(status=status, **more)
    os._exit(0)


def resize(master: int, size: list[int]) -> None:
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", *size, 0, 0))


def become(command: dict[str, Any], stdio: list[int]) -> NoReturn:
    try:
        os.setsid()
        for target, fd in enumerate(stdio):
            os.fchown(fd, command["uid"], -1)
            os.dup2(fd, target)
        if os.isatty(0):
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.initgroups(command["env"]["USER"], command["uid"])
        os.setgid(command["uid"])
        os.setuid(command["uid"])
        os.chdir(command["cwd"])
        os.execvpe(command["argv"][0], command["argv"], command["env"])
    except OSError as error:
        os.write(2, f"{command['argv'][0]}: {error}\n".encode())
    finally:
        os._exit(127)


def feed(target: int) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(0, CHUNK):
            write_all(target, data)
    if not os.isatty(target):
        os.close(target)


def obey(orders: IO[bytes], pid: int, master: int) -> None:
    for line in orders:
        order = json.loads(line)
        if "size" in order:
            resize(master, order["size"])
        elif "signal" in order:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.Signals[order["signal"]])
        else:
            finish(128 + signal.SIGHUP)


def copy_output(outputs: dict[int, int], pid: int) -> None:
    """Returns once the command has exited and its output is out, even if a child of it still holds the pipes."""
    exited = os.pidfd_open(pid)
    reads_after_exit = 0
    while reads_after_exit < 64:
        ready = select.select([exited, *outputs], [], [])[0]
        if ready == [exited]:
            return
        reads_after_exit += exited in ready
        for fd in outputs.keys() & ready:
            if data := os.read(fd, CHUNK):
                write_all(outputs[fd], data)
            else:
                del outputs[fd]


def relay(connections: list[int]) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for target, fd in enumerate(connections):
        os.dup2(fd, target, inheritable=target < ORDERS)
        os.close(fd)
    orders = os.fdopen(ORDERS, "rb")
    command = json.loads(orders.readline())
    size = command.get("size")
    if size:
        keys, slave = os.openpty()
        resize(keys, size)
        settings = termios.tcgetattr(slave)
        stdio, outputs = [slave] * 3, {keys: 1}
    else:
        (stdin, keys), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        stdio, outputs = [stdin, stdout, stderr], {out: 1, err: 2}
    pid = os.fork()
    if pid == 0:
        become(command, stdio)
    if not size:
        for fd in stdio:
            os.close(fd)
    report(pid=pid)
    threading.Thread(target=feed, args=(keys,)).start()
    threading.Thread(target=obey, args=(orders, pid, keys)).start()
    copy_output(outputs, pid)
    status = os.waitpid(pid, 0)[1]
    is_restored = not size or termios.tcgetattr(slave) == settings
    finish(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status), ttyRestored=is_restored)


def main() -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(SOCKET)
    # These two take the descriptors of ORDERS and EVENTS, so that no connection has one that `relay` needs.
    server, nowhere = socket.socket(socket.AF_UNIX), os.open(os.devnull, os.O_RDWR)
    server.bind(SOCKET)
    os.chmod(SOCKET, 0o600)
    server.listen(4096)
    if os.fork():
        return
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        connections = [server.accept()[0].detach() for _ in range(EVENTS + 1)]
        if os.fork() == 0:
            try:
                relay(connections)
            finally:
                os._exit(1)
        for fd in connections:
            os.close(fd)


if __name__ == "__main__":
    main()
