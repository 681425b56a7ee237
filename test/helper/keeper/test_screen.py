from __future__ import annotations

import random
import unittest

from mooring_helper.keeper.screen import KEPT_BYTES, MAX_SEGMENTS, Screen


def fed(*chunks: bytes) -> Screen:
    screen = Screen(24, 80)
    for chunk in chunks:
        screen.feed(chunk, False)
    return screen


def replayed(screen: Screen) -> bytes:
    return b"".join(data for _, _, data in screen.replay()[0])


class ReplayTest(unittest.TestCase):
    def test_gives_back_every_byte_however_it_was_split(self) -> None:
        chance = random.Random(4)
        parts = [
            b"\x1b",
            b"[",
            b"]",
            b"?",
            b"\\",
            b"\x07",
            b"0;",
            b"1049",
            b"h",
            b"u",
            b"$p",
            b"n",
            b"6",
            b"\xe6",
            b"\x97",
        ]
        for _ in range(500):
            chunks = [b"".join(chance.choices(parts, k=chance.randrange(6))) for _ in range(12)]
            screen = Screen(24, 80)
            for chunk in chunks:
                screen.feed(chunk, True)
            self.assertEqual(screen.replay(), ([(24, 80, b"".join(chunks))], False))

    def test_keeps_the_modes_of_output_that_it_dropped(self) -> None:
        modes = b"\x1b[>1u\x1b[?1049h\x1b[>5u\x1b[?2004h\x1b[?1003h\x1b[?25l\x1b[>4;2m\x1b]0;Title\x07"
        screen = fed(b"\x1b[?1000h\x1b[?1h\x1b[?1l\x1b[c" + modes, *[b"x" * 50_000] * 60, b"\x1b[?2004l")
        self.assertTrue(screen.replay()[1])
        self.assertEqual(replayed(screen).partition(b"x")[0], modes)
        self.assertTrue(KEPT_BYTES <= len(replayed(screen)) < KEPT_BYTES * 1.2)
        self.assertEqual((screen.title, screen.bracketed_paste), ("Title", False))

    def test_starts_each_segment_outside_any_sequence_or_character(self) -> None:
        whole = "\x1b[1;31m日\x1b]0;title\x1b\\😀".encode()
        starts = (b"\x1b[1;31m", "日".encode(), b"\x1b]0;title\x1b\\", "😀".encode())
        for cut in range(1, len(whole)):
            screen = fed(b"x", whole[:cut])
            screen.resize(30, 100)
            screen.feed(whole[cut:], False)
            first, second = screen.replay()[0]
            self.assertEqual((first[:2], second[:2], first[2] + second[2]), ((24, 80), (30, 100), b"x" + whole))
            self.assertTrue(second[2].startswith(starts), second)

    def test_drops_a_huge_clipboard_write_and_not_the_screen_before_it(self) -> None:
        screen = fed(b"before\x1b]52;c;", *[b"A" * 65536] * 40, b"\x07after")
        self.assertEqual(screen.replay(), ([(24, 80, b"beforeafter")], False))

    def test_stays_bounded_while_a_window_is_dragged(self) -> None:
        screen = fed()
        for step in range(5000):
            screen.resize(24, 81 + step % 50)
            screen.feed(b"x", False)
        self.assertEqual(len(screen.replay()[0]), MAX_SEGMENTS)

    def test_last_output_is_readable_text(self) -> None:
        screen = fed(
            b"x" * 9000, b"\r\n\x1b]0;t\x07\x1b[31mNo\x1b[4Gsuch\x1b[1Cthread\x1b[0m\r\n\r\n\x1b[9;1Hbye\x07\xff"
        )
        self.assertTrue(screen.last_output().endswith("x\nNo such thread\nbye\ufffd"))
        self.assertLessEqual(len(screen.last_output()), 4096)


class QueryTest(unittest.TestCase):
    def test_answers_in_order_even_when_a_query_is_split(self) -> None:
        screen = Screen(24, 80)
        asked = b"\x1b[>5u\x1b[?u\x1b[?2004$p\x1b[?9999$p\x1b[18t\x1b[c"
        replies = b"".join(screen.feed(bytes([byte]), True) for byte in asked)
        expected = b"\x1b[?5u\x1b[?2004;2$y\x1b[?9999;0$y\x1b[8;24;80t\x1b[?62;22c"
        self.assertEqual(replies, expected)

    def test_reports_the_cursor(self) -> None:
        screen = Screen(24, 80)
        self.assertEqual(screen.feed(b"\x1b[6na\r\n\x1b[1mbc\x1b[6n", True), b"\x1b[1;1R\x1b[2;3R")
        self.assertEqual(screen.feed(b"\x1b[999;999H\x1b[6n", True), b"\x1b[24;80R")

    def test_leaves_the_answer_to_a_client_with_control(self) -> None:
        self.assertEqual(Screen(24, 80).feed(b"\x1b[c\x1b[6n", False), b"")

    def test_makes_up_no_colours_and_no_clipboard(self) -> None:
        self.assertEqual(Screen(24, 80).feed(b"\x1b]11;?\x07\x1b]52;c;?\x07", True), b"")


class PictureTest(unittest.TestCase):
    def test_is_the_same_whether_it_is_drawn_in_steps_or_at_once(self) -> None:
        stepped, whole = Screen(10, 30), Screen(10, 30)
        for number in range(9000):
            for screen in (stepped, whole):
                screen.feed(b"\x1b[%d;%dH\x1b[3%dmline %d" % (number % 11, number % 17, number % 8, number), False)
                screen.resize(10, 30 + number // 2000)
            if number % 7 == 0:
                stepped.draw(100)
        self.assertEqual(stepped.picture(), whole.picture())
        self.assertEqual((stepped.undrawn, stepped.has_gap), (0, False))

    def test_shows_the_end_of_a_flood_and_says_that_it_missed_some(self) -> None:
        screen = fed(b"first")
        self.assertEqual(screen.picture().text(0), "first")
        for _ in range(3 * KEPT_BYTES // 40_000):
            screen.feed(b"a line of twenty\r\n" * 2000, False)
        screen.feed(b"last", False)
        self.assertEqual((screen.picture().lines()[-2:], screen.has_gap), (["a line of twenty", "last"], True))

    def test_is_bounded_whatever_the_output_asks_for(self) -> None:
        screen = Screen(1000, 2000)
        marked = "".join(chr(0x4E00 + number) + "\u0301" for number in range(5000))
        screen.feed(b"x\x1b[999999999b\x1b[999999999L\x1b[999999999@\x1b[999999999S" + marked.encode(), False)
        picture = screen.picture()
        self.assertEqual((len(picture.cells), set(map(len, picture.cells)), len(picture.clusters)), (250, {750}, 2048))

    def test_does_not_wrap_a_row_that_a_harness_takes_to_be_narrower(self) -> None:
        for text, next_row in (("हिन्दी", 1), ("👨\u200d👩\u200d👧", 1), ("日本語", 2)):
            with self.subTest(text):
                self.assertEqual(fed(f"{text}{' ' * 78}\r\n".encode()).picture().row, next_row)
