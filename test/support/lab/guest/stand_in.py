#!/usr/bin/python3 -IS
"""A stand-in for Claude Code that starts at once, misbehaves on request and journals all that it does.

It is one file, so that it can be copied into a container. The commands are the `do_` methods: `/busy FILE` and so on.
Any other line is a prompt. Commands also work as the prompt argument, and so under `-p`.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import select
import signal
import socket
import sys
import termios
import threading
import time
import tty
import unicodedata
from typing import Iterator, NoReturn

STORE = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
JOURNAL = os.environ.get("STAND_IN_JOURNAL") or os.path.expanduser("~/stand-in.journal")
VALUE_FLAGS = {"--session-id", "--resume", "-r", "--model", "--settings", "--permission-mode", "--output-format", "-n"}
LIST_FLAGS = {"--tools", "--allowedTools", "--disallowedTools", "--mcp-config", "--add-dir"}
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
CHOICES, ARROWS = ("Yes", "Yes, always", "No"), {b"\x1b[A": -1, b"\x1b[B": 1}
LINE_TOKEN = re.compile(rb"[\r\n\x7f\x15\x03\x0c]|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[^[]|[^\r\n\x7f\x15\x03\x0c\x1b]+")


def new_id() -> str:
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}"


def read_text(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def append(path: str, record: dict[str, object]) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
    with open(path, "ab", buffering=0) as file:
        written = file.write(line)
        if written < len(line):
            file.truncate(file.tell() - written)
            raise OSError(errno.ENOSPC, "No space left on device", path)


def show(text: str | bytes) -> None:
    data = memoryview(text.replace("\n", "\r\n" if os.isatty(1) else "\n").encode() if isinstance(text, str) else text)
    # After a hang-up that it was told to ignore, it lives on with no screen.
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(1, data) :]


def find_transcript(thread: str) -> str | None:
    projects = f"{STORE}/projects"
    paths = (f"{projects}/{slug}/{thread}.jsonl" for slug in (os.listdir(projects) if os.path.isdir(projects) else []))
    return next((path for path in paths if os.path.isfile(path)), None)


def parse_arguments(arguments: list[str]) -> tuple[dict[str, str], str]:
    flags: dict[str, str] = {}
    words: list[str] = []
    while arguments:
        word = arguments.pop(0)
        if word == "--":
            return flags, " ".join(words + arguments)
        if not word.startswith("-"):
            words.append(word)
            continue
        name, equals, value = word.partition("=")
        flags[name] = arguments.pop(0) if name in VALUE_FLAGS and not equals and arguments else value
        while name in LIST_FLAGS and not equals and arguments and not arguments[0].startswith("-"):
            arguments.pop(0)
    return flags, " ".join(words)


class InputBox:
    """Drawn as Claude Code draws it, between two lines. An entered line stays on the screen without them."""

    RULE = "─" * 12
    MAX_ROWS, MAX_SHOWN = 5, 1000

    def __init__(self) -> None:
        self.is_framed = True
        self.rows: list[str] = []  # Those on the screen. The cursor is at the end of the last.

    def draw(self, line: bytes) -> None:
        earlier, rows = self.rows, self._wrap(line)
        if earlier and earlier[:-1] == rows[:-1] and rows[-1].startswith(earlier[-1]):
            show(rows[-1][len(earlier[-1]) :])
        else:
            text = "> " + "\n  ".join(rows)
            # The last row is written again, which leaves the cursor at its end.
            back = "\r\x1b[A" + text.rpartition("\n")[2]
            show(self._erasing() + (f"{self.RULE}\n{text}\n{self.RULE}{back}" if self.is_framed else text))
        self.rows = rows

    def leave(self, line: bytes) -> None:
        show(f"{self._erasing()}> {self._shown(line)}\n")
        self.rows, self.is_framed = [], True

    def erase(self) -> None:
        show(self._erasing())
        self.rows = []

    def _erasing(self) -> str:
        above = len(self.rows) - 1 + self.is_framed
        return "\r" + "\x1b[A" * above + "\x1b[J" if self.rows else ""

    def _shown(self, line: bytes) -> str:
        text = line.decode(errors="ignore") if len(line) <= self.MAX_SHOWN else f"[Pasted text #1 {len(line)} bytes]"
        return re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text)

    def _wrap(self, line: bytes) -> list[str]:
        room = 1000
        with contextlib.suppress(OSError):
            room = max(2, (os.get_terminal_size(1).columns or 80) - 3)
        rows, used = [""], 0
        for character in self._shown(line):
            width = 1 + (unicodedata.east_asian_width(character) == "W")
            if character == "\n" or used + width > room:
                rows, used = [*rows, ""], 0
            if character != "\n":
                rows[-1], used = rows[-1] + character, used + width
        return rows[-self.MAX_ROWS :]


class StandIn:
    def __init__(self, thread: str, headless: bool) -> None:
        self.thread = thread
        self.headless = headless
        self.registry = f"{STORE}/sessions/{os.getpid()}.json"
        self.start_ticks = read_text("/proc/self/stat").rpartition(")")[2].split()[19]
        self.run = new_id()
        self.box = InputBox()
        self.unshown = b""
        self.presence = socket.socket(socket.AF_UNIX)
        self.settings = termios.tcgetattr(0) if not headless and os.isatty(0) else None

    def note(self, event: str, **details: object) -> None:
        common = {"time": time.monotonic(), "run": self.run, "pid": os.getpid(), "thread": self.thread}
        with contextlib.suppress(OSError):
            append(JOURNAL, {"event": event, **common, **details})

    def meets_rival(self) -> bool:
        """Whether another stand-in of this machine or container was started on the thread, and still lives."""
        try:
            self.presence.bind(f"\0stand-in {self.thread}")
        except OSError:
            return True
        return False

    def register(self, status: str) -> None:
        machine = read_text("/etc/machine-id").strip() if os.path.exists("/etc/machine-id") else ""
        entry = {
            "pid": os.getpid(),
            "procStart": self.start_ticks,
            "pidDomain": f"linux:{machine}:{os.readlink('/proc/self/ns/pid')}",
            "sessionId": self.thread,
            "cwd": os.getcwd(),
            "kind": "interactive",
            "status": status,
            **({"waitingFor": "permission prompt"} if status == "waiting" else {}),
        }
        append(f"{self.registry}.{self.run}", entry)
        os.replace(f"{self.registry}.{self.run}", self.registry)

    def history(self) -> list[dict[str, object]]:
        path = find_transcript(self.thread)
        records = []
        for line in read_text(path).split("\n") if path else []:
            with contextlib.suppress(ValueError):
                records.append(json.loads(line))
        return [record for record in records if "uuid" in record]

    def save(self, role: str, **message: object) -> object:
        slug = re.sub("[^a-zA-Z0-9]", lambda match: "-" * (1 + (ord(match[0]) > 0xFFFF)), os.getcwd())[:200]
        earlier = self.history()
        now = time.time()
        record = {
            "parentUuid": earlier[-1]["uuid"] if earlier else None,
            "isSidechain": False,
            "type": role,
            "message": {"role": role, **message},
            "uuid": new_id(),
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03}Z",
            "entrypoint": "sdk-cli" if self.headless else "cli",
            "cwd": os.getcwd(),
            "sessionId": self.thread,
            "gitBranch": "HEAD",
        }
        append(find_transcript(self.thread) or f"{STORE}/projects/{slug}/{self.thread}.jsonl", record)
        return record["uuid"]

    def turn(self, prompt: str, status: str = "busy", until: str = "/") -> None:
        # Saved first: a prompt that it has shown itself busy with is never lost with the process.
        record = self.save("user", content=prompt)
        self.register(status)
        self.note("turn", text=prompt, record=record)
        wait_for_file(until)
        prompts = " ".join(str(record.get("message")) for record in self.history() if record["type"] == "user")
        marks = ",".join(dict.fromkeys(re.findall(r"MARK_\w+", prompts, re.ASCII)))
        reply = f"GOT[{prompt if len(prompt) <= 200 else f'{len(prompt)} characters'}] SEEN[{marks}]"
        usage = {"input_tokens": 100, "output_tokens": 10}
        content = [{"type": "text", "text": reply}]
        self.save("assistant", id=new_id(), model="stand-in", content=content, stop_reason="end_turn", usage=usage)
        self.register("idle")
        show(f"{reply}\n")

    def enter(self, line: str) -> None:
        name, _, argument = line.rstrip(" ").partition(" ")
        command = getattr(self, f"do_{name[1:]}", None) if name.startswith("/") else None
        if command:
            command(argument)
        elif line.strip(" ").startswith("hold until "):  # As `/busy`, but the transcript holds it as it was sent.
            self.turn(line.strip(" "), "busy", line.split()[2])
        elif line.strip(" "):
            self.turn(line.strip(" "))

    def do_clear(self, delay_s: str) -> None:
        """With a delay it writes to the thread that it leaves, and only after that long names the new one."""
        if not delay_s:
            self.do_resume(new_id())
            return
        self.save("system", content="left")
        self.thread = new_id()
        threading.Timer(float(delay_s), self.do_resume, [self.thread]).start()

    def do_resume(self, thread: str) -> None:
        self.thread = thread
        self.register("idle")
        self.note("switch")
        show(f"THREAD {thread}\n")

    def do_busy(self, file: str) -> None:
        """A turn that lasts until the file exists."""
        show("BUSY\n")
        self.turn(f"busy until {file}", "busy", file)

    def do_wait(self, file: str) -> None:
        """A turn that needs a person until the file exists."""
        show("WAITING\n")
        self.turn(f"waiting until {file}", "waiting", file)

    def do_ask(self, argument: str) -> None:
        """`COUNT [FILE]`: asks one question that often, with no gap. It shows an answer's effect once FILE exists."""
        count, _, file = argument.partition(" ")
        self.register("waiting")
        for number in range(int(count or 1)):
            choice = self.choose(f"ANSWERS {number}")
            self.note("answer", choice=choice)
            wait_for_file(file or "/")
        show(f"\x1b[2J\x1b[HANSWERS {count or 1}\n")
        self.register("idle")

    def choose(self, heading: str) -> str:
        """Claude Code's approval. USR1 withdraws it, and the next asks it again. USR2 stops its reading of keys."""
        selected, pending, is_withdrawn = 0, b"", False

        def draw(*_: object) -> None:
            show(f"\x1b[2J\x1b[H{heading}\n")
            self.box.rows = []
            if is_withdrawn:
                return self.box.draw(b"")
            rows = [f" {'❯' if at == selected else ' '} {at + 1}. {label}\n" for at, label in enumerate(CHOICES)]
            show(f"{InputBox.RULE}\n Do you want to proceed?\n{''.join(rows)}\x1b[{4 + selected};2H")

        def withdraw(*_: object) -> None:
            nonlocal is_withdrawn
            is_withdrawn = not is_withdrawn
            draw()

        def deafen(*_: object) -> None:
            show("\x1b7\x1b[1;20HDEAF\x1b8")
            wait_for_file(f"~/hears-{os.getpid()}")

        signal.signal(signal.SIGUSR2, deafen)
        on_resize = signal.signal(signal.SIGWINCH, draw)
        signal.signal(signal.SIGUSR1, withdraw)
        draw()
        while not pending.startswith(b"\r"):
            key = LINE_TOKEN.match(pending)
            pending = pending[key.end() :] if key else pending + self.read_keys()
            if key and key[0] in ARROWS:
                selected = (selected + ARROWS[key[0]]) % len(CHOICES)
                draw()
        signal.signal(signal.SIGWINCH, on_resize)
        return CHOICES[selected]

    def do_deaf(self, file: str) -> None:
        """Reads no input until the file exists, while it shows its input box and calls itself idle."""
        show("DEAF\n")
        self.box.draw(b"")
        wait_for_file(file)
        self.box.leave(b"")
        show("HEARING\n")

    def do_smudge(self, _: str) -> None:
        """Leaves a letter in its empty box, as OpenCode can. Only a change of size that lasts makes it draw again."""
        size = os.get_terminal_size(1)
        self.box.draw("\u0940".encode())
        while True:
            while os.get_terminal_size(1) == size:
                time.sleep(0.01)
            show("\x1b[m")
            time.sleep(0.6)
            if os.get_terminal_size(1) != size:
                return self.box.erase()

    def do_lag(self, _: str) -> None:
        """Reads keys up to a full stop, but shows an empty box until more input comes."""
        show("LAGGING\n")
        self.box.draw(b"")
        while not self.unshown.endswith(b"."):
            self.unshown += self.read_keys()
        select.select([0], [], [])

    def do_nap(self, seconds: str) -> None:
        """Reads no input for that long."""
        with contextlib.suppress(ValueError):
            select.select([], [], [], float(seconds))

    def do_stubborn(self, _: str) -> None:
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        show("STUBBORN\n")

    def do_flood(self, size: str) -> None:
        block = (b"x" * 62 + b"\r\n") * 1024
        for start in range(0, int(size), len(block)):
            show(block[: int(size) - start])
        show("\nFLOODED\n")

    def do_modes(self, _: str) -> None:
        """The alternate screen, mouse and focus reports, kitty keys and a hidden cursor."""
        show("\x1b[?1049h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[>1u\x1b[?25lMODES\n")

    def do_print(self, escaped: str) -> None:
        r"""Writes any bytes, given with escapes such as \x1b. The next input box has no lines around it."""
        self.box.is_framed = False
        show(escaped.encode().decode("unicode_escape").encode("latin-1"))

    def do_size(self, _: str) -> None:
        columns, rows = os.get_terminal_size(1)
        show(f"SIZE {rows}x{columns}\n")

    def do_child(self, _: str, detach: bool = False) -> None:
        """Leaves a `sleep` in its own process session."""
        import subprocess

        null = subprocess.DEVNULL
        child = subprocess.Popen(["sleep", "86400"], stdin=null, stdout=null, stderr=null, start_new_session=detach)
        self.note("child", child=child.pid)
        show(f"CHILD {child.pid}\n")

    def do_detach(self, _: str) -> None:
        """Leaves a `sleep` in a new process session."""
        self.do_child("", detach=True)

    def do_exit(self, status: str) -> NoReturn:
        code = int(status or 0)
        # A hang-up often follows a TERM, and must not be journalled as a second exit.
        signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        self.note("exit", status=code)
        with contextlib.suppress(OSError):
            os.unlink(self.registry)
        if self.settings:
            show("\x1b[?2004l")
            with contextlib.suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, self.settings)
        os._exit(code)

    def read_keys(self) -> bytes:
        with contextlib.suppress(OSError):
            select.select([0], [], [])
            not_before = time.monotonic()
            if keys := os.read(0, 65536):
                self.note("input", bytes=keys.decode("latin-1"), notBefore=not_before)
                return keys
        while signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
            signal.pause()
        self.do_exit("129")

    def read_lines(self) -> Iterator[str]:
        pending, line = b"", b""
        while True:
            if not line or not LINE_TOKEN.match(pending):
                self.box.draw(line)
            if pending.startswith(PASTE_START):
                while PASTE_END not in pending:
                    pending += self.read_keys()
                pasted, _, pending = pending[len(PASTE_START) :].partition(PASTE_END)
                line += pasted.replace(b"\r", b"\n")
                continue
            match = LINE_TOKEN.match(pending)
            if not match:
                # The start of an escape sequence waits for its end; a malformed one is dropped.
                unfinished = re.fullmatch(rb"(\x1b(\[[0-?]*[ -/]*)?)?", pending)
                pending = pending + self.read_keys() if unfinished else pending[1:]
                continue
            token, pending = match[0], pending[match.end() :]
            if token in (b"\r", b"\n", b"\x15", b"\x03"):
                if token in b"\r\n":
                    self.box.leave(line)
                    yield line.decode(errors="replace")
                    pending, self.unshown = pending + self.unshown, b""
                line = b""
            elif token == b"\x7f":
                line = line[:-1]
            elif token == b"\x0c":
                self.box.erase()
            elif not token.startswith(b"\x1b"):
                line += token


def wait_for_file(path: str) -> None:
    while not os.path.exists(os.path.expanduser(path)):
        time.sleep(0.03)


def main() -> NoReturn:
    flags, prompt = parse_arguments(sys.argv[1:])
    if "--version" in flags:
        print("2.1.358 (stand-in)")
        sys.exit()
    resumed, chosen = flags.get("--resume") or flags.get("-r"), flags.get("--session-id")
    if resumed and not find_transcript(resumed):
        sys.exit(f"No conversation found with session ID: {resumed}")
    if chosen and find_transcript(chosen):
        sys.exit(f"Session ID {chosen} is already in use")
    agent = StandIn(resumed or chosen or new_id(), headless="-p" in flags or "--print" in flags)
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda received, _: agent.do_exit(str(128 + received)))
    launch = os.environ.get("MOORING_RUN")
    agent.note("start", argv=sys.argv[1:], cwd=os.getcwd(), launch=launch, rival=agent.meets_rival())
    if agent.headless:
        agent.register("busy")
        agent.enter(prompt or sys.stdin.read().strip())
        agent.do_exit("0")
    if agent.settings:
        tty.setraw(0, termios.TCSANOW)
        signal.signal(signal.SIGWINCH, lambda *_: agent.note("resize", size=os.get_terminal_size(0)[::-1]))
    show(f"\x1b[?2004hREADY {agent.thread}\n")
    agent.register("idle")
    wait_for_file(flags.get("--dawdle") or "/")  # Idle until then, with its first prompt still to come.
    agent.enter(prompt)
    lines = agent.read_lines()
    while True:
        agent.enter(next(lines))


if __name__ == "__main__":
    main()
