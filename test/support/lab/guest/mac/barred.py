"""A Python that calls itself a Mac's, and has no /proc, ctypes or call that only Linux has.

Usage: barred.py [FLAGS] -c CODE | SCRIPT [ARGUMENTS]
What it is asked for all the same goes into /tmp/barred, since the caller may swallow the error.
"""

import _socket
import fcntl
import os
import select
import sys
import time

ABSENT = {
    os: "O_PATH O_TMPFILE O_DIRECT O_NOATIME pipe2 fdatasync sched_getaffinity posix_fadvise posix_fallocate"
    " copy_file_range memfd_create pidfd_open splice waitid getrandom listxattr getxattr setxattr",
    select: "poll epoll POLLIN POLLOUT POLLHUP",
    time: "CLOCK_BOOTTIME",
    _socket: "MSG_CMSG_CLOEXEC MSG_NOSIGNAL SOCK_CLOEXEC SO_PEERCRED SO_PASSCRED",
    fcntl: "F_OFD_GETLK F_OFD_SETLK F_OFD_SETLKW F_SETPIPE_SZ",
}
LINUX_COMMANDS = {"fcntl": (36, 37, 38, 1031), "ioctl": (0x5411,)}  # Locks of an open file, a pipe's size, TIOCOUTQ.
MAX_ADDRESS_BYTES = 103


def refuse(what):
    with open("/tmp/barred", "a") as log:
        log.write(f"{what}\n")
    raise OSError(38, f"a Mac has no {what}")


def check_path(path):
    if isinstance(path, (str, bytes)) and f"{os.fsdecode(path)}/".startswith(("/proc/", "/sys/")):
        refuse(os.fsdecode(path))


def audit(event, args):
    if event in ("open", "os.listdir", "os.scandir", "os.chmod"):
        check_path(args[0])
    elif event in ("socket.bind", "socket.connect") and isinstance(args[1], str):
        check_path(args[1])
        if len(os.fsencode(args[1])) > MAX_ADDRESS_BYTES:
            refuse(f"address as long as {args[1]}")
    elif event == "import" and args[0] in ("ctypes", "_ctypes"):
        refuse("ctypes")
    elif event in ("fcntl.fcntl", "fcntl.ioctl") and args[1] in LINUX_COMMANDS[event[6:]]:
        refuse(f"{event} {args[1]}")


def guard(name):
    real = getattr(os, name)

    def guarded(path, *args, **options):
        check_path(path)
        return real(path, *args, **options)

    for support in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in support:
            support.add(guarded)
    setattr(os, name, guarded)


for module, names in ABSENT.items():
    for name in names.split():
        vars(module).pop(name, None)
for name in ("stat", "lstat", "readlink"):
    guard(name)
# A Mac's urllib asks the system for its proxies.
scproxy = sys.modules["_scproxy"] = type(sys)("_scproxy")
scproxy._get_proxies = scproxy._get_proxy_settings = dict
sys.addaudithook(audit)
sys.platform, sys.executable = "darwin", "/opt/homebrew/bin/python3"

sys.argv = sys.argv[1:]
while sys.argv[0] in ("-I", "-S", "-X", "utf8"):
    del sys.argv[0]
if sys.argv[0] == "-c":
    exec(sys.argv.pop(1), {"__name__": "__main__"})
else:
    sys.path[:0] = [os.path.dirname(sys.argv[0]), *os.environ.get("PYTHONPATH", "").split()]
    with open(sys.argv[0]) as script:
        code = compile(script.read(), sys.argv[0], "exec")
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = sys.argv[0]
    exec(code, vars(main))
