"""The first code on a host: finds or installs this version of the helper, then hands it the link.

The client sends this file on stdin, and the start command calls `main` with the rest of stdin. It is compiled at
every login, so it stays short and imports late.
"""

from __future__ import annotations

import gc
import io
import os
import sys

PACKAGE = "mooring_helper"
UPLOAD = 10


def say(word: str, detail: str = "") -> None:
    os.write(1, f"mooring-link:{word} {detail}\n".encode("utf-8", "replace"))


def is_whole(folder: str, size: int) -> bool:
    """Sizes are cheap to check, and catch what a power cut or a cache cleaner leaves behind."""
    try:
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name != "__pycache__"]
            size -= sum(os.stat(f"{parent}/{name}").st_size for name in names if name.endswith(".py"))
    except OSError:
        return False
    return size == 0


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
    if sys.platform != "linux" and reached_by != "local":
        return say("not-linux", sys.platform)
    state = os.path.expanduser("~/.local/state/mooring")
    folder = f"{state}/helpers/{version}"
    early: list[bytes] = []
    temporary = None
    try:
        if not is_whole(folder, int(size)):
            sources = receive_sources(source, early)
            try:
                install(state, folder, sources, int(size))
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
    if temporary:
        remove(temporary)
    # Threads may still be blocked on the link, and would hold up an orderly exit.
    os._exit(0)
