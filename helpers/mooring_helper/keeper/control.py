"""Who may type. Each grant has a new epoch, and is answered only after the earlier client's input is gone."""

from __future__ import annotations

import time
from typing import Callable

from ..base.documents import Json
from ..base.state import now_ms
from .connection import Connection
from .journal import Journal
from .loop import Loop
from .terminal import Terminal

LAPSE_S = 30.0
MAX_PENDING_INPUT = 2 << 20
MAX_KEYS = 200
PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
FOCUS_GAINED, FOCUS_LOST = b"\x1b[I", b"\x1b[O"


class Control:
    def __init__(self, loop: Loop, terminal: Terminal, journal: Journal) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.on_dismissed: Callable[[Connection], None] = lambda _: None
        self.on_keys: Callable[[bytes], None] = lambda _: None
        self.epoch = 0
        self.is_held = False
        self.last_key_s: float | None = None
        self.pressed_s = 0.0  # Of the last key under any grant.
        self.connection: Connection | None = None
        self._loop = loop
        self._terminal = terminal
        self._journal = journal
        self._client: Json = {}  # The one granted `epoch`, held or not.
        self._since_ms = 0
        self._granted: dict[str, Json] = {}
        self._paste_open = self._has_pasted = self._lacks_focus = False
        self._recent = b""
        self._waiting: bytearray | None = None  # A person's keys, while the typist has the keyboard.
        self._waiting_since_s = 0.0
        terminal.on_input_sent = self._throttle

    def holder(self) -> Json | None:
        if not self.is_held:
            return None
        quiet_ms = None if self.last_key_s is None else int((time.monotonic() - self.last_key_s) * 1000)
        named = {"client": self._client.get("name"), "clientId": self._client.get("id")}
        return {**named, "epoch": self.epoch, "sinceMs": self._since_ms, "lastKeyAgoMs": quiet_ms}

    def acquire(self, client: Json) -> Json:
        """Control, if nobody has it."""
        if self.is_held:
            return {"kind": "held", "by": self.holder()}
        return self._grant(client, hold=True)

    def take(self, client: Json, key: str, hold: bool, if_epoch: int | None) -> Json:
        """Control, whoever has it. With `hold` it waits for the client to rejoin; without, it is left free."""
        if key in self._granted:
            return self._granted[key]
        if if_epoch is not None and if_epoch != self.epoch:
            return {"kind": "fenced", "by": self._client.get("name")}
        earlier = self._client.get("name") if self.is_held else None
        reply = {**self._grant(client, hold), "from": earlier}
        if reply["kind"] == "granted":
            self._granted = {**dict(list(self._granted.items())[-MAX_KEYS:]), key: reply}
            self._journal.event("takeover", client.get("name"), earlier and f"from {earlier}")
        return reply

    def rejoin(self, client: Json, epoch: object) -> Json:
        """Control again, if no other was granted since."""
        if epoch != self.epoch or client.get("id") != self._client.get("id"):
            return {"kind": "fenced", "by": self._client.get("name")}
        self._dismiss({"event": "lapsed"})
        self._close_paste()
        self._set_held(True)
        return {"kind": "granted", "epoch": self.epoch}

    def bind(self, connection: Connection, action: str) -> None:
        """Makes this connection the keyboard of the grant just made."""
        self.connection = connection
        connection.on_bytes = self._keys
        self._journal.event(action, self._client.get("name"))

    def beat(self) -> None:
        self._loop.cancel(self._lapse)
        self._loop.after(LAPSE_S, self._lapse)

    def left(self, connection: Connection) -> None:
        if connection is self.connection:
            self.connection = None
            self._close_paste()
            self._journal.event("detach", self._client.get("name"))
            self._set_held(False)

    def type(self, data: bytes) -> None:
        """Types on behalf of whoever has the keyboard, noting whether that leaves a paste open."""
        recent = self._recent + data
        opened, closed = recent.rfind(PASTE_START), recent.rfind(PASTE_END)
        if opened != closed:
            self._paste_open, self._has_pasted = opened > closed, True
        lost, gained = recent.rfind(FOCUS_LOST), recent.rfind(FOCUS_GAINED)
        if lost != gained:
            self._lacks_focus = lost > gained
        self._recent = recent[-5:]
        if self._waiting is None:
            self._terminal.type(data)
            return
        if not self._waiting:
            self._waiting_since_s = time.monotonic()
        self._waiting += data

    def hold_keys(self) -> None:
        """Keeps every person's keys back until `release_keys`. The harness must have read all earlier ones."""
        self._waiting = bytearray()

    def release_keys(self) -> None:
        waiting, self._waiting = self._waiting, None
        if waiting:
            self._terminal.type(bytes(waiting))

    def keys_waited_s(self) -> float:
        """For how long the keys of someone who is still attached have been kept back."""
        return time.monotonic() - self._waiting_since_s if self._waiting and self.is_held else 0.0

    def _grant(self, client: Json, hold: bool) -> Json:
        if self._waiting is not None:
            self._waiting.clear()
            self._paste_open = False
        elif self._terminal.has_unread_input():
            self._paste_open |= self._has_pasted  # The end of a paste may be among the bytes.
        self.epoch += 1
        self._client, self._since_ms, self.last_key_s = client, now_ms(), None
        self._dismiss({"event": "taken_over", "by": client.get("name")}, drop_output=True)
        # While keys are kept back, unread input is the typist's, and half of it would be worse than all.
        if self._waiting is None and not self._terminal.discard_input():
            self._set_held(False)
            return {"kind": "unknown", "reason": "dtach does not answer, so earlier input may still be on its way"}
        self._close_paste()
        self._set_held(hold)
        return {"kind": "granted", "epoch": self.epoch}

    def _dismiss(self, last: Json, drop_output: bool = False) -> None:
        connection, self.connection = self.connection, None
        if connection:
            self.on_dismissed(connection)
            if drop_output:
                connection.drop_backlog()
            connection.finish(last)

    def _close_paste(self) -> None:
        # Inside an open paste, the next Enter would be swallowed.
        if self._paste_open:
            self.type(PASTE_END)

    def _set_held(self, held: bool) -> None:
        self.is_held = held
        if held:
            self.beat()
        else:
            self._loop.cancel(self._lapse)
            if self._lacks_focus:
                self.type(FOCUS_GAINED)  # Until then some harnesses hide their cursor, by which their box is found.
        self._journal.update(controller=self.holder() or {})
        self.on_change()

    def _keys(self, data: bytes) -> None:
        self.last_key_s = self.pressed_s = time.monotonic()
        self.beat()
        self.type(data)
        self.on_keys(data)
        self._throttle()

    def _throttle(self) -> None:
        if self.connection:
            full = len(self._terminal.pending) + len(self._waiting or b"") > MAX_PENDING_INPUT
            self.connection.set_reading(not full)
            if full:
                self.beat()  # Its heartbeats wait behind its paste, through no fault of its own.

    def _lapse(self) -> None:
        self._dismiss({"event": "lapsed"}, drop_output=True)
        self._close_paste()
        self._journal.event("lapse", self._client.get("name"), "no heartbeat")
        # A shut laptop has seen nothing since its last heartbeat.
        self._journal.update(controller={}, seen_ms=now_ms() - int(LAPSE_S * 1000))
        self._set_held(False)
