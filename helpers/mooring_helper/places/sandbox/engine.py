"""The few questions that the helper itself asks of Docker or Podman. The client does the rest through dockerode."""

from __future__ import annotations

import os
import socket
import time
from typing import TYPE_CHECKING, NamedTuple

from ...base.documents import Json, encode, parse_object
from ...base.errors import CannotTell, Refusal
from ...system import ON_MAC

if TYPE_CHECKING:
    from ...base import protocol


LOOK_WAIT_S = 10.0
ACTION_WAIT_S = 60.0
MAX_REPLY = 4 << 20


class Reply(NamedTuple):
    status: int
    body: bytes

    @property
    def document(self) -> Json:
        return parse_object(self.body) or {}

    @property
    def complaint(self) -> str:
        return str(self.document.get("message") or f"status {self.status}")


class Engine:
    def __init__(self, path: str) -> None:
        self.path = path

    def connect(self, wait_s: float | None = None) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(wait_s or LOOK_WAIT_S)
            connection.connect(self.path)
        except OSError as error:
            connection.close()
            raise self._silence(error) from error
        connection.settimeout(wait_s)
        return connection

    def request(self, method: str, path: str, body: Json | None = None) -> Reply:
        """HTTP/1.0, so that the reply is never chunked and ends with the connection."""
        content = b"" if body is None else encode(body)
        head = f"{method} {path} HTTP/1.0\r\nHost: engine\r\nContent-Type: application/json\r\n"
        with self.connect(LOOK_WAIT_S if method == "GET" else ACTION_WAIT_S) as connection:
            try:
                connection.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
                with connection.makefile("rb") as stream:
                    raw = stream.read(MAX_REPLY)
            except OSError as error:
                raise self._silence(error) from error
        status = raw[9:12]
        if not status.isdigit():
            raise CannotTell(f"the container engine at {self.path} hung up without an answer")
        return Reply(int(status), raw.partition(b"\r\n\r\n")[2])

    def inspect(self, container: str) -> Json | None:
        reply = self.request("GET", f"/containers/{container}/json")
        if reply.status == 404:
            return None
        if reply.status != 200 or "State" not in reply.document:
            raise CannotTell(f"the container engine cannot describe {container}: {reply.complaint}")
        return reply.document

    def start(self, container: str) -> None:
        reply = self.request("POST", f"/containers/{container}/start")
        if reply.status not in (204, 304):
            raise Refusal("failed", f"The container {container} did not start: {reply.complaint}")

    def run(self, container: str, argv: list[str], directory: str) -> None:
        """Runs a short command in a container. No variable is passed, since the engine would keep it."""
        config = {"Cmd": argv, "WorkingDir": directory, "AttachStdout": True, "AttachStderr": True}
        created = self.request("POST", f"/containers/{container}/exec", config)
        if created.status != 201:
            raise Refusal("failed", f"{argv[0]} could not be run in {container}: {created.complaint}")
        handle = f"/exec/{created.document['Id']}"
        output = self.request("POST", f"{handle}/start", {"Detach": False, "Tty": False})
        deadline = time.monotonic() + LOOK_WAIT_S
        # The output can end a moment before the engine has recorded the status.
        while (ended := self.request("GET", f"{handle}/json").document).get("Running") and time.monotonic() < deadline:
            time.sleep(0.01)
        if output.status != 200 or ended.get("ExitCode") != 0:
            said = _unframe(output.body) if output.status == 200 else output.complaint
            raise Refusal("failed", f"{argv[0]} failed in {container}: {said[-2000:].strip()}")

    def _silence(self, error: OSError) -> CannotTell:
        return CannotTell(f"the container engine at {self.path} does not answer: {error.strerror or error}")


def find_engine() -> Json:
    """The first engine that this user can reach, described for the sandbox's record."""
    if ON_MAC:
        raise Refusal("unsupported_host", "A sandbox needs a Linux host: a Mac's engine is in a virtual machine.")
    chosen = os.environ.get("DOCKER_HOST") or os.environ.get("CONTAINER_HOST")
    if chosen and not chosen.startswith("unix://"):
        message = f"The host's DOCKER_HOST or CONTAINER_HOST is {chosen}, but a sandbox needs an engine on the host."
        raise Refusal("no_engine", message, {"kind": "use_local_engine"})
    runtime = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    usual = [
        f"{runtime}/docker.sock",
        "/var/run/docker.sock",
        f"{runtime}/podman/podman.sock",
        "/run/podman/podman.sock",
    ]
    sockets = [chosen[len("unix://") :]] if chosen else list(filter(os.path.exists, usual))
    problems = []
    for path in sockets:
        try:
            reply = Engine(path).request("GET", "/info")
        except CannotTell as error:
            problems.append(explain(error, "no_engine"))
            continue
        if reply.status == 200:
            return {"socket": path, **_traits(reply.document)}
        problems.append(Refusal("no_engine", f"The container engine at {path} is unwell: {reply.complaint}"))
    raise next(iter(problems), None) or Refusal(
        "no_engine",
        "The host has no Docker or Podman socket.",
        {"kind": "install_engine"},
    )


def _traits(info: Json) -> Json:
    options = " ".join(info.get("SecurityOptions") or [])
    # Podman says the first in a field of its own.
    rootless = "name=rootless" in options or info.get("Rootless") is True
    return {
        "rootless": rootless,
        "selinux": "name=selinux" in options,
        "userns": "name=userns" in options,
        "snap": str(info.get("DockerRootDir")).startswith("/var/snap/") and "name=apparmor" in options,
    }


def find_drawback(engine: Json) -> protocol.Advice | None:
    """What keeps the sandboxes of an engine that answers from starting, or from lasting."""
    from ...system.linux import logind

    if engine["snap"]:
        message = "Docker is from snap, whose confinement keeps a container with no new privileges from starting."
        return {"message": message, "remedy": {"kind": "replace_snap"}}
    if engine["rootless"] and logind.lingers() is False:
        message = "The engine is rootless and this user does not linger, so its sandboxes end soon after a logout."
        return {"message": message, "remedy": {"kind": "enable_linger_there"}}
    return None


def explain(error: CannotTell, code: protocol.ErrorCode) -> Refusal:
    """A failure to connect, with its remedy."""
    is_forbidden = isinstance(error.__cause__, PermissionError)
    remedy: protocol.Remedy = {"kind": "join_docker_group"} if is_forbidden else {"kind": "start_engine"}
    return Refusal(code, f"On the host, {error.sentence}", remedy)


def _unframe(raw: bytes) -> str:
    """Each piece of a command's output has a header of eight bytes, which ends with its length."""
    pieces, offset = [], 0
    while offset < len(raw):
        end = offset + 8 + int.from_bytes(raw[offset + 4 : offset + 8], "big")
        pieces.append(raw[offset + 8 : end])
        offset = end
    return b"".join(pieces).decode(errors="replace")
