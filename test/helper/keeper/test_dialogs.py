from __future__ import annotations

import random
import unittest
from importlib import import_module

from mooring_helper.base.picture import Picture
from mooring_helper.keeper.screen import Screen
from mooring_helper.stores.dialogs import GAP, Dialog

RULE = "─" * 30
HARNESSES = ("claude", "codex", "copilot", "gemini", "grok", "omp", "opencode", "qwen")
YES_OR_NO = [" ❯ 1. Yes", "   2. No", "", " esc to cancel"]
CODEX_LIST = ["", "› 1. Yes", "  2. No", "", "  Press enter to confirm"]


def picture(lines: list[str], cursor: tuple[int, int] | None = None, size: tuple[int, int] = (20, 60)) -> Picture:
    """The cursor is hidden, and on the last marker unless it is given."""
    marked = [(row, line.index("❯")) for row, line in enumerate(lines) if "❯" in line]
    row, column = cursor or (marked or [(0, 0)])[-1]
    screen = Screen(*size)
    screen.feed(("\r\n".join(lines) + f"\x1b[?25l\x1b[{row + 1};{column + 1}H").encode(), False)
    return screen.picture()


def read(harness: str, lines: list[str], cursor: tuple[int, int] | None = None) -> Dialog | None:
    reader = import_module(f"mooring_helper.stores.{harness}.screen").READER
    dialog: Dialog | None = reader.read_dialog(picture(lines, cursor))
    return dialog


def framed(*rows: str) -> list[str]:
    return [f"╭{RULE}──╮", *(f"│ {row:30} │" for row in rows), f"╰{RULE}──╯"]


class ReadingTest(unittest.TestCase):
    def test_a_list_in_the_command_is_part_of_the_text(self) -> None:
        dialog = read("claude", [RULE, " Run?", " ❯ 1. Stop", "   2. Go", "", " Sure?", *YES_OR_NO])
        self.assertEqual(dialog, Dialog("Run?\n❯ 1. Stop\n  2. Go\n\nSure?", ["Yes", "No"], 0))

    def test_a_heading_in_the_command_hides_nothing_before_it(self) -> None:
        heading = "  \x1b[1mWould you like to run it?\x1b[m"
        dialog = read("codex", ["• Running", heading, "  $ rm -r /", "  Would you like to list?", *CODEX_LIST])
        self.assertIn("rm -r /", dialog.text if dialog else "")

    def test_a_question_whose_start_is_off_the_screen_says_so(self) -> None:
        self.assertEqual(
            read("claude", [" last", " Sure?", *YES_OR_NO]), Dialog(f"{GAP}\nlast\nSure?", ["Yes", "No"], 0)
        )

    def test_a_field_for_text_is_no_choice_whatever_it_holds(self) -> None:
        dialog = read("claude", [RULE, "  Ask · Pet", "  ❯ 1. Cat", "    2. Dog", "    3. my draft"])
        self.assertEqual(dialog and dialog.choices(), [{"key": "1", "label": "Cat"}, {"key": "2", "label": "Dog"}])

    def test_what_is_not_plainly_a_question_offers_nothing(self) -> None:
        question = [RULE, " Sure?"]
        screens = {
            "quoted above the input box": read("claude", [*question, *YES_OR_NO, RULE, "❯ ", RULE], (7, 2)),
            "with the cursor in a field": read("claude", [*question, *YES_OR_NO], (2, 9)),
            "a menu": read("claude", [RULE, " Select model", " ❯ 1. Large", "   2. Small"]),
            "check boxes": read("claude", [*question, " ❯ 1. [ ] Red", "   2. [ ] Blue"]),
            "scrolled": read("claude", [*question, " ❯ 2. Yes", "   3. No"]),
            "with more below": read("claude", [*question, " ❯ 1. Yes", "   2. No", " ↓ 3. Never"]),
            "half drawn": read("claude", [*question, " ❯ 1. Yes"]),
            "a marker in a description": read(
                "claude", [*question, "   1. A", "     ❯ 1. B", "       2. C", "   2. D"]
            ),
            "a menu under a message": read("codex", ["  Why?", *[""] * 13, "  Select model", *CODEX_LIST]),
            "a framed menu": read("gemini", framed("Select Theme", "● 1. Dark", "  2. Light")),
            "a harness that asks nothing": read("pi", [*question, *YES_OR_NO]),
        }
        self.assertEqual({name: dialog for name, dialog in screens.items() if dialog}, {})

    def test_no_screen_makes_a_reader_fail(self) -> None:
        chance = random.Random(16)
        rows = [RULE, "", " Sure?", *YES_OR_NO, *CODEX_LIST, *framed("Sure?", "❯ 1. A", "● 1. A", "  2. B", "❯ A")]
        rows += ["      \u00a0", "❯ ", "日本 ❯ 1. 語", "  ┃", "  ┃  1 (●) A", "  ┃  2 (○) B", "1/2:select", "   › 1. A"]
        rows += [
            "     2. B",
            "  ┃   Confirm   Cancel",
            "  ┃  △ A",
            "Waiting for user confirmation",
            "  4. Chat about this",
        ]
        readers = [import_module(f"mooring_helper.stores.{name}.dialog") for name in HARNESSES]
        found = 0
        for _ in range(1000):
            starts = [chance.randrange(len(rows)) for _ in range(chance.randint(1, 4))]
            lines = [row for start in starts for row in rows[start : start + chance.randint(1, 8)]]
            shown = picture(lines, size=(chance.choice([1, 2, 30, 30]), chance.choice([1, 2, 3, 20, 60, 60])))
            for dialog in filter(None, (reader.read(shown) for reader in readers)):
                self.assertIn(dialog.selected, range(len(dialog.labels)))
                found += 1
        self.assertGreater(found, 10)


class SamenessTest(unittest.TestCase):
    def test_another_size_or_selection_is_the_same_question(self) -> None:
        whole = Dialog("rm -r one two\nSure?", ["Yes", "No"], 0)
        for text in ("rm -r one\ntwo\nSure?", f"{GAP}\ntwo\nSure?", f"rm -r\n{GAP}"):
            self.assertTrue(whole.asks_as(Dialog(text, ["Yes", "No"], 1)), text)

    def test_other_words_or_choices_are_not(self) -> None:
        whole = Dialog("rm -r one\nSure?", ["Yes", "No"], 0)
        for text in ("rm -r one two\nSure?", "one\nSure?", f"{GAP}\ntwo\nSure?"):
            self.assertFalse(whole.asks_as(whole._replace(text=text)), text)
        self.assertFalse(whole.asks_as(whole._replace(labels=["No", "Yes"])))
