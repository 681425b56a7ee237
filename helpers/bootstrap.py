"""The first code on a host: finds or installs this version of the helper, then hands it the link.

The client sends this file on stdin, and the start command calls `main` with the rest of stdin. It is compiled at
every login, so it stays short and imports late.
"""

from __future__ import annotations

import gc
import io
import os
import sys
import time

PACKAGE = "mooring_helper"
UPLOAD = 10
KEPT_HELPERS = 3


def say(word: str, detail: str = "") -> None:
    os.write(1, f"mooring-link:{word} {detail}\n".encode("utf-8", "replace"))


def is_whole(folder: str, size: int) -> bool:
    """Whether the sources are the ones that the folder is named after. Bytecode that cannot be loaded is removed.

    The files are read only if one has changed since they last were, or the host has restarted: a power cut can leave
    zeros in a file of the right size and time.
    """
    try:
        files = list_files(f"{folder}/{PACKAGE}")
        if size != sum(found.st_size for path, found in files.items() if path.endswith(".py")):
            return False
        # Not ctime, which changes with the links that each new sandbox makes.
        sizes, times = sum(f.st_size for f in files.values()), sum(f.st_mtime_ns for f in files.values())
        boot_minute = int(time.time() - time.monotonic()) // 60
        seal = f"{sizes} {times} {boot_minute} {sys.implementation.cache_tag}".encode()
        if read_or_empty(f"{folder}/checked") == seal:
            return True
        if hash_sources(f"{folder}/{PACKAGE}", list(files)) != os.path.basename(folder):
            return False
        for path in files:
            if path.endswith(f".{sys.implementation.cache_tag}.pyc"):
                check_bytecode(path)
    except OSError:
        return False
    try:
        with open(f"{folder}/checked", "wb") as file:
            file.write(seal)
    except OSError:
        pass  # They are read again next time.
    return True


def list_files(package: str) -> dict[str, os.stat_result]:
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(package) for name in names)
    return {path: os.stat(path) for path in paths if path.endswith((".py", ".pyc"))}


def read_or_empty(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def hash_sources(package: str, paths: list[str]) -> str:
    """As in `src/hosts/helper-sources.ts`."""
    import hashlib

    sources = sorted(path for path in paths if path.endswith(".py"))
    parts = (path[len(package) + 1 :].encode() + b"\0" + read_or_empty(path) + b"\0" for path in sources)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


def check_bytecode(path: str) -> None:
    """Python compiles anew where the header is missing, but fails for ever where only the rest is."""
    import marshal

    content = read_or_empty(path)
    try:
        if content:
            marshal.loads(content[16:])
    except (EOFError, ValueError, TypeError):
        os.truncate(path, 0)  # Not unlinked: a sandbox's copy is a link to the same file.


def hold(folder: str) -> None:
    """Marks the folder as in use, until this process ends."""
    import fcntl

    try:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
        os.utime(folder)
    except OSError:
        pass


def receive_sources(source: io.BufferedReader, early: list[bytes]) -> dict[str, str]:
    """Asks for the helper. The frames that the client sent meanwhile are kept in `early`."""
    say("missing")
    import json
    import zlib

    while True:
        header = source.read(10)
        if len(header) < 10:
            sys.exit(0)
        payload = source.read(int.from_bytes(header[6:], "big"))
        if header[1] == UPLOAD:
            sources: dict[str, str] = json.loads(zlib.decompress(payload))
            return sources
        early.append(header + payload)


def remove(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def unpack(parent: str, sources: dict[str, str]) -> str:
    """Writes the package into a new private folder of `parent`, and returns that folder."""
    folder = f"{parent}/.mooring-{os.urandom(8).hex()}"
    os.mkdir(folder, 0o700)
    try:
        for name, text in sources.items():
            path = f"{folder}/{PACKAGE}/{name}"
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(text.encode())
    except OSError:
        remove(folder)
        raise
    return folder


def install(state: str, folder: str, sources: dict[str, str], size: int) -> None:
    os.makedirs(state, 0o700, exist_ok=True)
    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    staged = unpack(os.path.dirname(folder), sources)
    try:
        os.rename(staged, folder)
    except OSError:
        # Another client was first, or the copy is damaged. Keepers may be running from it, so it is mended in place.
        try:
            if not is_whole(folder, size):
                for name in sources:
                    os.makedirs(os.path.dirname(f"{folder}/{PACKAGE}/{name}"), exist_ok=True)
                    os.replace(f"{staged}/{PACKAGE}/{name}", f"{folder}/{PACKAGE}/{name}")
                is_whole(folder, size)  # Its bytecode may be damaged too.
        finally:
            remove(staged)


def unpack_temporary(sources: dict[str, str]) -> str | None:
    """With a full or read-only home, listing and emptying the trash must still work."""
    for parent in (os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("TMPDIR"), "/tmp", "/dev/shm"):
        try:
            if parent:
                return unpack(parent, sources)
        except OSError:
            continue
    return None


def main(source: io.BufferedReader) -> None:
    # Imports and listings make many objects and few cycles. By default the collector would look every 700.
    gc.set_threshold(100_000)
    version, size, reached_by = source.readline().decode().split()
    if sys.platform not in ("linux", "darwin") and reached_by != "local":
        return say("other-system", sys.platform)
    state = os.path.expanduser("~/.local/state/mooring")
    folder = f"{state}/helpers/{version}"
    early: list[bytes] = []
    temporary = None
    try:
        hold(folder)
        if not is_whole(folder, int(size)):
            sources = receive_sources(source, early)
            try:
                install(state, folder, sources, int(size))
                hold(folder)
            except OSError as error:
                temporary = unpack_temporary(sources)
                if not temporary:
                    return say("no-room", f"{state}: {error.strerror}")
        sys.path.insert(0, temporary or folder)
        from mooring_helper.wire.server import serve_link
    except ImportError as error:
        return say("no-module", str(error))
    say("ready")
    serve_link(source, b"".join(early))
    if os.path.isdir(f"{state}/images"):
        from mooring_helper.work.images import remove_old_images

        remove_old_images()
    if temporary:
        remove(temporary)
    elif os.path.isdir(folder) and len(os.listdir(os.path.dirname(folder))) > KEPT_HELPERS:
        from mooring_helper.places.old_helpers import remove_old_helpers

        remove_old_helpers(KEPT_HELPERS)
    # Threads may still be blocked on the link, and would hold up an orderly exit.
    os._exit(0)
