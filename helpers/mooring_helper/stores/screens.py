"""What a harness's screen means, and how its input box takes text. Each harness's own reading is in NAME/screen.py."""

from __future__ import annotations

import re
from importlib import import_module
from typing import TYPE_CHECKING, Callable, NamedTuple

from ..base.picture import Picture

if TYPE_CHECKING:
    from .dialogs import Dialog

COMMAND = r"/[\w:-]+(?:\s|$)"  # Not a path, such as /etc/hosts.
PLAIN_COMMAND = re.compile(r"/[\w:-]+(?: [\w-]+)*")
QUIT = r"(?:exit|quit|:w?q!?)$"
BLANK = "\u2800"  # Shows as a space, but no harness trims it.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
IMAGE_ENDING = r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|avif|svg|pdf)"
PATH = re.compile(rf"""['"]?(?:[/~]|\.\.?/|file:).*|.*{IMAGE_ENDING}['"]?""", re.IGNORECASE)
MAX_SHORT_PASTE = 140  # No harness folds a line of this length.
SPINNER = "[\u2801-\u28ff]"
CHOICE = re.compile(
    r"^\W{0,4}[❯›●>] +\d+\. "
    r"|\b(?:enter|esc|escape)\W{1,3}(?:to )?(?:confirm|select|continue|cancel|close|back|dismiss|exit|quit)\b",
    re.IGNORECASE,
)


class Reading(NamedTuple):
    activity: str | None = None  # "working", "waiting" or "idle"; None unless the screen shows which.
    box: str | None = None  # What can be seen in the input box, "" if it is empty; None unless keys would go there.


class ScreenReader:
    """A harness needs `read`, and the settings in which it differs."""

    adds_to_evidence = True  # False if the screen tells nothing more once `Store.evidence` gives an activity.
    has_dialogs = True  # A dialog.py beside its screen.py reads its questions.
    shows_box_early = False  # Before it has loaded its thread. That must then show as a change to the thread.
    folded_paste = r"\[Pasted?:? [^\]]*\]"  # What the box shows in place of a long paste.
    misread = f"{COMMAND}|{QUIT}"  # How a text starts that it would act on itself, even after a space.
    new_thread_commands: tuple[str, ...] = ()  # After one of these, its screen is clear before it names the new thread.
    settle_s = 0.1  # An Enter that follows a paste sooner is taken for part of it.
    erase_keys = "\x15\x7f"  # Erase a row before the cursor and join it to the one above. Harmless in an empty box.

    def read(self, picture: Picture) -> Reading:
        raise NotImplementedError

    def read_dialog(self, picture: Picture) -> Dialog | None:
        """The question on the screen. The code for that is loaded only now, since a keeper has little memory."""
        if not self.has_dialogs or self.read(picture).activity != "waiting":
            return None
        dialog: Dialog | None = import_module("..dialog", type(self).__module__).read(picture)
        return dialog

    def to_type(self, prompt: str) -> str:
        """The prompt as the box must hold it. A space at each end keeps it from opening a mode or a completion."""
        text = CONTROLS.sub("", re.sub(r"\r\n?", "\n", prompt))
        if is_command(text):
            # After a command's own words, a space would open a list of subcommands, from which Enter picks the first.
            return text.rstrip() if PLAIN_COMMAND.fullmatch(text.rstrip()) else f"{text.rstrip()} "
        is_long_path = len(text.strip()) > MAX_SHORT_PASTE and PATH.fullmatch(text.strip())
        guard = BLANK if is_long_path or re.match(self.misread, text.strip(), re.IGNORECASE) else ""
        return f" {guard}{text.strip()} "

    def pastes(self, typed: str) -> list[str]:
        """The text in the pieces to paste. A path that is pasted whole is replaced by an attachment."""
        is_path = len(typed) <= MAX_SHORT_PASTE + 2 and PATH.fullmatch(typed.strip()) and not is_command(typed)
        return [typed[:-2], typed[-2:]] if is_path else [typed]


def is_command(prompt: str) -> bool:
    return bool(re.match(COMMAND, prompt))


def offers_choice(picture: Picture) -> bool:
    """Whether the screen has the marks of a dialog. A conversation can quote them, so ask only if no box is shown."""
    return any(CHOICE.search(line) for line in picture.lines())


def is_rule(line: str) -> bool:
    """A line across the screen, which may carry a label."""
    return line.startswith("──") and line.endswith("─")


def rows_between(picture: Picture, is_edge: Callable[[str], object]) -> range | None:
    """The rows between the nearest edges above and below the cursor."""
    edges = [row for row, line in enumerate(picture.lines()) if is_edge(line)]
    above, below = [row for row in edges if row < picture.row], [row for row in edges if row > picture.row]
    return range(above[-1] + 1, below[0]) if above and below and picture.row not in edges else None


def rows_from_marker(picture: Picture, marker: str, indent: int) -> range | None:
    """The rows from the one that starts with `marker`, a pattern, through indented ones to the cursor."""
    for row in range(picture.row, -1, -1):
        if re.match(marker, picture.cells[row]):
            return range(row, picture.row + 1)
        if picture.text(row, 0, indent):
            break
    return None


def box_text(picture: Picture, rows: range, start: int, end: int | None = None, is_hint: bool = False) -> str:
    """What was typed in these cells: "" only if that is nothing at all. With `is_hint`, the text is the box's own."""
    text = "\n".join(picture.text(row, start, end) for row in rows)
    is_at_start = len(rows) == 1 and picture.column == start
    return "" if is_at_start and (is_hint or not text.strip()) else text or " "
