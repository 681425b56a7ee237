"""The terminal modes that a harness's output has set."""

from __future__ import annotations

import re

ALTERNATE_SCREENS = (47, 1047, 1049)
ON_BY_DEFAULT = (7, 25)
MOUSE_PROTOCOLS = (9, 1000, 1002, 1003)  # One at a time, and resetting any of them ends it.
OTHER_MODES = (1, 5, 6, 12, 45, 66, 1004, 1005, 1006, 1007, 1015, 1016, 2004, 2027, 2031, 2048)
MAX_KEY_STACK = 16
COLOUR = re.compile(rb"[\w#:/;]+")


def numbers_in(body: bytes) -> list[int]:
    """The parameters of a control sequence; 0 for one that is left out."""
    return [int(part) if part.isdigit() else 0 for part in body[:-1].strip(b"?<=>$! ").split(b";")]


class Modes:
    def __init__(self) -> None:
        self.title = b""
        self._reset()

    def _reset(self) -> None:
        self._alternate = False
        self._settings: dict[object, bytes] = {}  # Those that differ from the default, as the sequences that set them.
        self._key_stacks = ([0], [0])  # Kitty keyboard flags of each screen. The first entry was never pushed.

    @property
    def key_flags(self) -> int:
        return self._key_stacks[self._alternate][-1]

    def is_set(self, mode: int) -> bool | None:
        """The state of a private mode, or None for one that is not followed."""
        if mode in ALTERNATE_SCREENS:
            return self._alternate
        if mode in MOUSE_PROTOCOLS:
            return self._settings.get("mouse") == b"\x1b[?%dh" % mode
        if mode in ON_BY_DEFAULT:
            return mode not in self._settings
        return mode in self._settings if mode in OTHER_MODES else None

    def preamble(self) -> bytes:
        """The sequences that put a fresh terminal into these modes."""
        main, alternate = (
            (b"\x1b[=%du" % first if first else b"") + b"".join(b"\x1b[>%du" % flags for flags in pushed)
            for first, *pushed in self._key_stacks
        )
        screen = b"\x1b[?1049h" + alternate if self._alternate else b""
        return main + screen + b"".join(self._settings.values())

    def resized(self) -> None:
        self._settings.pop("region", None)

    def control(self, body: bytes) -> None:
        """Follows `ESC [ body`."""
        lead, final = body[:1], body[-1:]
        sequence = b"\x1b[" + body
        numbers = numbers_in(body)
        if lead == b"?":
            if final in b"hl":
                for mode in numbers:
                    self._private_mode(mode, final == b"h")
        elif final == b"u" and lead in b"<=>":
            self._key_flags(lead, *numbers[:2])
        elif final == b"m" and numbers[0] == 4:
            self._keep("other keys", sequence, any(numbers[1:]))
        elif body in (b"4h", b"4l"):
            self._keep("insert", sequence, final == b"h")
        elif body.endswith(b" q"):
            self._keep("cursor shape", sequence, any(numbers))
        elif final == b"r":
            self._keep("region", sequence, any(numbers))
        elif body == b"!p":
            for key in (1, 6, 25, "insert", "keypad", "region", "charset"):
                self._settings.pop(key, None)

    def command(self, body: bytes) -> None:
        """Follows `ESC ] body`: titles and colours."""
        code, _, value = body.partition(b";")
        if code in (b"0", b"2"):
            self.title = value
            self._keep("title", b"\x1b]%s\x07" % body, True)
        elif len(code) == 3:
            for index in range(256):
                self._settings.pop((int(code) - 100, index), None)
        elif COLOUR.fullmatch(body):
            entry = value.partition(b";")[0]
            self._keep((int(code), int(entry) % 256 if entry.isdigit() else 0), b"\x1b]%s\x07" % body, True)

    def escape(self, body: bytes) -> None:
        """Follows `ESC body`."""
        if body == b"c":
            self._reset()
        else:
            self._keep("charset" if body[:1] == b"(" else "keypad", b"\x1b" + body, body in (b"=", b"(0"))

    def _private_mode(self, mode: int, on: bool) -> None:
        if mode in ALTERNATE_SCREENS:
            self._alternate = on
        elif mode in ON_BY_DEFAULT:
            self._keep(mode, b"\x1b[?%dl" % mode, not on)
        elif mode in MOUSE_PROTOCOLS or mode in OTHER_MODES:
            self._keep("mouse" if mode in MOUSE_PROTOCOLS else mode, b"\x1b[?%dh" % mode, on)

    def _key_flags(self, verb: bytes, value: int, how: int = 1) -> None:
        stack = self._key_stacks[self._alternate]
        if verb == b">":
            stack.append(value)
            del stack[1 : -MAX_KEY_STACK + 1]
        elif verb == b"<":
            stack[:] = stack[: -(value or 1)] or [0]
        else:
            stack[-1] = stack[-1] | value if how == 2 else stack[-1] & ~value if how == 3 else value

    def _keep(self, key: object, sequence: bytes, in_force: bool) -> None:
        self._settings.pop(key, None)
        if in_force:
            self._settings[key] = sequence
