"""Starting a run: lease the thread, start a keeper, and hand it the launch."""

from __future__ import annotations

import array
import os
import select
import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Sequence

from ..base.errors import Obstacle, Refusal
from ..base.state import now_ms
from ..keeper import frames
from ..leases.launches import Launch, forget_launch, write_launch
from ..leases.lease import Lease, Owner
from ..leases.records import Run, read_run, run_folder, write_run
from ..places.place import Place, find_place
from ..places.sites import THREAD_ID, Site, check_thread_id, find_site, make_site, remember
from ..stores import HARNESSES, store_class
from ..stores.storeless import Storeless
from ..system import UTF8_LOCALE, machine, sockets
from ..system.locks import try_lock
from ..system.terminate import RUN_VARIABLE
from ..system.writable import require_writable
from ..threads import directories
from ..threads.claiming import claim
from ..threads.history import finished_run, remove_run_folder

if TYPE_CHECKING:
    from ..base import protocol


KEEPER_WAIT_S = 60.0
CLEARED_AWAY = Refusal("withdrawn", "Another command took the run's new folder for a leftover, and cleared it away.")
# They describe the terminal that Mooring was started from, not the run's.
TERMINAL_VARIABLES = ("TMUX", "TMUX_PANE", "STY", "LINES", "COLUMNS")
TERMINFO_FOLDERS = ("/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo", "/usr/lib/terminfo")


class Launched(NamedTuple):
    site: Site
    events: socket.socket  # The keeper reports here. Closing it ends a run that is tied to its link.
    warnings: list[protocol.HostWarning]


def launch(request: protocol.Launch, stdio: Sequence[int] = ()) -> Launched:
    """Raises Held if the thread is not free."""
    require_writable()
    known = find_site(request["storeKey"]) if request["storeKey"] else None
    place = known.place if known else find_place(request["sandbox"])
    thread = request.get("thread") or ""
    if thread:
        check_thread_id(thread)
    if not place.is_directory(request["directory"]):
        raise Obstacle("missing_directory", f"its directory, {request['directory']}, does not exist")
    env = {**place.environment(), **request["env"]}
    site = make_site(place, request["harness"], env)
    if known and known.key != site.key:
        site = known
        env = {**{name: value for name, value in env.items() if name not in site.store.variables}, **site.store.env}
    remember(site)
    run = Run(
        request["run"], 1, site.harness, site.key, thread, thread, request["directory"], request["client"]["name"]
    )
    run = run._replace(
        mode=request["mode"], restricted=request["restricted"], first_prompt=request.get("firstPrompt", "")
    )
    if run.restricted:
        request = {**request, "extraEnv": {**request["extraEnv"], **site.store.restricted_variables()}}
    lease = _reserve(site, run, request)
    warnings: list[protocol.HostWarning] = []
    try:
        if isinstance(site.store, Storeless) and request["argv"] and run.mode == "interactive":
            site.store.note_launch(thread, run.directory, request["argv"][0])
        if "restart" in request:
            write_launch(Launch(run.id, 1, site.key, run.directory, now_ms(), dict(request["restart"])))
        if "notify" in request:
            from .notices.handover import watch_run

            warnings += watch_run(run.id, place.sandbox, request["notify"])
        events = _start_keeper(site, run, request, _finish_environment(place, env, request), stdio, warnings)
    except BaseException:
        if read_run(place, run.id) is None and finished_run(place, run.id) is None:
            raise Refusal("withdrawn", "The launch was delayed, and its lease was withdrawn.") from None
        with suppress(OSError):
            _withdraw(place, run.id, lease)
        raise
    if request["mustExist"] and run.mode != "gate":
        directories.remember(site, thread, run.directory)
    return Launched(site, events, warnings)


def _reserve(site: Site, run: Run, request: protocol.Launch) -> Lease | None:
    """Leaves the lease naming the run, and unlocked for its keeper."""
    lease = None
    if run.thread:
        lease = claim(site, run.thread, Owner("run", run.id, run.client), request["assumeStopped"], request.get("job"))
    try:
        # Under the lease no delete or move can be half done, and some harnesses start afresh on a missing thread.
        if request["mustExist"] and site.store.sight(run.thread) is None:
            raise Refusal("not_found", "The thread is no longer in its store.")
        run = run._replace(boot=machine.boot_id(), machine=machine.machine_id())
        run = run._replace(started_ms=now_ms(), uptime_ms=machine.uptime_ms())
        _write_first_record(site.place, run)
    except FileNotFoundError:
        raise CLEARED_AWAY from None
    finally:
        # If that failed the lease names a run with no record, which is gone.
        if lease:
            lease.unlock()
    return lease


def _write_first_record(place: Place, run: Run) -> None:
    lock = try_lock(place.tree, f"{run_folder(place, run.id)}/lock")
    if lock is None:
        raise CLEARED_AWAY
    try:
        earlier = read_run(place, run.id)
        if earlier and earlier.keeper_pid:
            raise Refusal("failed", "An earlier try of this request had already started the run.")
        with place.tree.folder(run_folder(place, run.id)) as folder, suppress(FileNotFoundError):
            os.unlink("launch.sock", dir_fd=folder)
        write_run(place, run, sync=False)
    finally:
        os.close(lock)


def _start_keeper(
    site: Site,
    run: Run,
    request: protocol.Launch,
    env: dict[str, str],
    stdio: Sequence[int],
    warnings: list[protocol.HostWarning],
) -> socket.socket:
    folder = run_folder(site.place, run.id)
    tethered = request["persist"] == "none"
    # The launch travels by socket, so that no key or token is ever in an argv or a file.
    with sockets.listen(site.place.tree, f"{folder}/launch.sock") as server:
        site.place.start_keeper(folder, not tethered, env, [] if tethered else warnings)
        deadline = time.monotonic() + KEEPER_WAIT_S
        while not select.select([server], [], [], 0.5)[0]:
            if time.monotonic() > deadline or read_run(site.place, run.id) is None:
                raise keeper_failure(site.place, run.id)
        events = server.accept()[0]
    handed = {
        name: value
        for name, value in request.items()
        if name in ("argv", "extraEnv", "idleMs", "assumeStopped", "rows", "cols")
    }
    here = {"env": env, "home": site.place.home, "storeEnv": site.store.env, "tethered": tethered}
    # An agent that the login shell has chosen for itself is left alone.
    is_inherited = env.get("SSH_AUTH_SOCK") == os.environ.get("SSH_AUTH_SOCK")
    here["followsAgent"] = is_inherited and site.place.sandbox is None
    try:
        events.settimeout(KEEPER_WAIT_S)
        events.sendmsg([b"\0"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", stdio))] if stdio else [])
        events.sendall(frames.message({**handed, **here}))
        first = frames.receive_message(events)
    except OSError:
        events.close()
        raise keeper_failure(site.place, run.id) from None
    if first.get("event") != "registered":
        events.close()
        raise Refusal(first.get("code", "failed"), f"The run could not be started: {first.get('message')}")
    return events


def keeper_failure(place: Place, run_id: str) -> Refusal:
    log = ""
    with suppress(OSError):
        log = place.tree.read(f"{run_folder(place, run_id)}/keeper.log", 1 << 16)[-1500:].decode(errors="replace")
    return Refusal("failed", f"The run's keeper ended or stalled before the harness had started.\n{log}".strip())


def _withdraw(place: Place, run_id: str, lease: Lease | None) -> None:
    """Frees at once what a failed launch reserved, unless its keeper got as far as recording itself."""
    lock = try_lock(place.tree, f"{run_folder(place, run_id)}/lock", create=False)
    if lock is None:
        return
    try:
        run = read_run(place, run_id)
        if run and not run.keeper_pid:
            if lease and lease.reclaim(run_id):
                lease.release()
            forget_launch(run_id)
            remove_run_folder(place, run_id)
    finally:
        os.close(lock)


def _finish_environment(place: Place, env: dict[str, str], request: protocol.Launch) -> dict[str, str]:
    # Mooring itself may have been started by an agent.
    agents = [name for harness in HARNESSES for name in store_class(harness).session_variables]
    env = {name: value for name, value in env.items() if name not in (*TERMINAL_VARIABLES, *agents)}
    if not (env.get("LANG") or env.get("LC_ALL") or env.get("LC_CTYPE")):
        env["LANG"] = UTF8_LOCALE
    term = request.get("term") or ""
    known = THREAD_ID.match(term) and term != "dumb" and _has_terminfo(place, term)
    colours = {"COLORTERM": request["colorTerm"]} if request.get("colorTerm") else {}
    ours = {"TERM": term if known else "xterm-256color", "PWD": request["directory"], RUN_VARIABLE: request["run"]}
    return {**env, **colours, **ours}


def _has_terminfo(place: Place, term: str) -> bool:
    """An entry is filed under its first letter, which a Mac writes in hex."""
    folders, initials = (f"{place.home}/.terminfo", *TERMINFO_FOLDERS), (term[0], f"{ord(term[0]):x}")
    return any(_exists(place, f"{folder}/{initial}/{term}") for folder in folders for initial in initials)


def _exists(place: Place, path: str) -> bool:
    with suppress(OSError):
        return place.tree.stat(path) is not None
    return False
