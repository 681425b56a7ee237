"""The lease on a thread: a lock file that is never unlinked, and the one rule by which helper and keeper take it."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack
from typing import NamedTuple

from ..base.documents import Json, encode, parse_object
from ..base.durable import Sync, sync_to_disk
from ..places.aliases import store_keys
from ..places.place import Place
from ..system import machine
from ..system.locks import is_locked, try_lock
from .liveness import Verdict, is_earlier_boot, judge_run

# Every owner is written at one size in one call, so a crash cannot leave the end of the previous one.
OWNER_BYTES = 2048
BUSY = Verdict("starting", "another command is taking it")


class Owner(NamedTuple):
    kind: str  # "run", or the plan's action: "delete", "restore" or "move". Empty if the file is damaged.
    id: str
    client: str
    store: str = ""
    thread: str = ""
    boot: str = ""
    machine: str = ""


class Lease:
    """A thread's lease. Where its store has moved it is a file for each of the store's keys, and all are taken."""

    def __init__(self, place: Place, store_key: str, thread: str) -> None:
        self.thread = thread
        self._files = [LeaseFile(place, key, thread) for key in store_keys(place, store_key)]

    def standing(self) -> Verdict:
        """What keeps others out at this moment, or "gone". Only `take` makes that last."""
        verdicts = [file.standing() for file in self._files]
        return min(verdicts, key=lambda verdict: (verdict.state == "gone", verdict is BUSY))

    def take(self, owner: Owner, assume_stopped: bool = False, sync: Sync = sync_to_disk) -> Verdict | None:
        """Takes the lease if its lock is free and its owner is absent, ourselves or gone. Else says who has it."""
        try:
            if not all(file.lock() for file in self._files):
                self.unlock()
                verdict = self.standing()
                return BUSY if verdict.state == "gone" else verdict
            for file in self._files:
                earlier = file.owner()
                if earlier is None or earlier.id != owner.id:
                    verdict = judge_owner(file.place, earlier)
                    if verdict.state != "gone" and not (assume_stopped and verdict.state == "unknown"):
                        self.unlock()
                        return verdict
            for file in self._files:
                file.write(owner, sync)
        except BaseException:
            self.unlock()
            raise
        return None

    def reclaim(self, owner_id: str) -> bool | None:
        """Locks a lease that already names this owner. False if it names another or none; None if the lock is held.

        An owner from before a move, or of an older release, is named under one key only, which keeps all others out.
        """
        found = [file.reclaim(owner_id) for file in self._files]
        if None in found:
            self.unlock()
            return None
        return any(found)

    def release(self) -> None:
        """Frees the thread. The file's time then tells when its last lease ended."""
        with ExitStack() as stack:
            for file in self._files:
                stack.callback(file.release)

    def unlock(self) -> None:
        """Lets go of the lock alone: the owner still keeps others out until it is judged gone."""
        for file in self._files:
            file.unlock()


class LeaseFile:
    """A lease under one key."""

    def __init__(self, place: Place, store_key: str, thread: str) -> None:
        self.place = place
        self._store_key = store_key
        self._thread = thread
        self._path = f"{place.run_folder}/leases/{lease_name(store_key, thread)}"
        self._fd: int | None = None

    def owner(self) -> Owner | None:
        return read_owner(self.place, self._path)

    def standing(self) -> Verdict:
        verdict = judge_owner(self.place, self.owner())
        return BUSY if verdict.state == "gone" and is_locked(self.place.tree, self._path) else verdict

    def reclaim(self, owner_id: str) -> bool | None:
        if not self.lock():
            return None
        owner = self.owner()
        if owner and owner.id == owner_id:
            return True
        self.unlock()
        return False

    def release(self) -> None:
        if self._fd is not None:
            try:
                os.ftruncate(self._fd, 0)
            finally:
                self.unlock()

    def lock(self) -> bool:
        if self._fd is None:
            self._fd = try_lock(self.place.tree, self._path)
        return self._fd is not None

    def unlock(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def write(self, owner: Owner, sync: Sync = sync_to_disk) -> None:
        assert self._fd is not None
        here = owner._replace(
            store=self._store_key, thread=self._thread, boot=machine.boot_id(), machine=machine.machine_id()
        )
        os.pwrite(self._fd, encode({"v": 1, **here._asdict()}).ljust(OWNER_BYTES), 0)
        sync(self._fd)
        with self.place.tree.folder(os.path.dirname(self._path)) as folder:
            sync(folder)


def lease_name(store_key: str, thread: str) -> str:
    name = f"{store_key}-{thread}"
    if re.fullmatch(r"[\w-][\w.-]{0,150}", name, re.ASCII):
        return name
    import hashlib

    return "@" + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def was_held_since(place: Place, store_key: str, thread: str, since_ms: int) -> bool:
    found = place.tree.stat(f"{place.run_folder}/leases/{lease_name(store_key, thread)}")
    return found is not None and (found.st_size > 0 or found.st_mtime_ns // 1_000_000 >= since_ms)


def read_owner(place: Place, path: str) -> Owner | None:
    document: Json | None = None
    for _ in range(2):  # A reader without the lock can meet a write half done.
        try:
            raw = place.tree.read(path, 4 * OWNER_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            break
        if not raw:
            return None
        document = parse_object(raw)
        if document:
            break
    return Owner(*(str((document or {}).get(name, ""))[:400] for name in Owner._fields))


def judge_owner(place: Place, owner: Owner | None) -> Verdict:
    if owner is None:
        return Verdict("gone")
    if owner.kind == "run":
        return Verdict("gone") if is_earlier_boot(owner.boot, owner.machine) else judge_run(place, owner.id)
    # A plan is gone only once it is settled, and settling clears its leases.
    if owner.kind == "move":
        return Verdict(
            "moving", f"{owner.client} is moving it; if that was interrupted, repeat the move from any machine"
        )
    if owner.kind in ("delete", "restore"):
        return Verdict("ending", f"a {owner.kind} by {owner.client} is under way")
    return Verdict("unknown", "its lease is damaged, or was written by a newer Mooring")
