from __future__ import annotations

import random
import socket
import unittest
import zlib
from unittest import mock

from mooring_helper.keeper import frames, pacing
from mooring_helper.keeper.connection import Connection
from mooring_helper.keeper.loop import Loop
from mooring_helper.keeper.screen import Screen

RATE = 125_000  # Bytes a second.


def noise(size, seed=1):
    return b"%x" % random.Random(seed).getrandbits(4 * size)


def output_in(deflated):
    payload, at, output = zlib.decompress(deflated), 1, b""
    while at < len(payload):
        length = frames.SEGMENT.unpack_from(payload, at)[2]
        at += frames.SEGMENT.size + length
        output += payload[at - length : at]
    return output


class PacingTest(unittest.TestCase):
    """A viewer at the far end of 1 Mbit/s, on a clock that only carrying bytes advances."""

    def setUp(self):
        self.now_s, self.in_link, self.arrived = 0.0, [], []
        clock = mock.patch.object(pacing.time, "monotonic", lambda: self.now_s)
        clock.start()
        self.addCleanup(clock.stop)
        self.screen = Screen(24, 80)
        ours, theirs = socket.socketpair()
        self.addCleanup(ours.close)
        self.addCleanup(theirs.close)
        self.connection = Connection(Loop(), ours)
        self.connection.send = self.enter_link

    def enter_link(self, frame):
        self.connection.total += len(frame)
        self.in_link.append(frame)

    def join(self):
        self.viewer = pacing.PacedViewer(self.connection, self.screen)

    def show(self, data, viewed=True):
        for at in range(0, len(data), 4096):
            self.screen.feed(data[at : at + 4096], False)
            if viewed:
                self.viewer.send(frames.BYTES, data[at : at + 4096])

    def carry(self, until=lambda: False):
        while self.in_link and not until():
            frame = self.in_link.pop(0)
            self.now_s += len(frame) / RATE
            self.arrived.append((frame[0], frame[frames.HEADER.size :]))
            self.connection.on_receipt(len(frame))

    def joined(self, kind):
        return b"".join(payload for one, payload in self.arrived if one == kind)

    def test_a_brief_replay_is_the_end_of_the_whole_one_after_its_modes(self):
        output = b"\x1b[?2004h" + noise(500_000)
        self.show(output, viewed=False)
        self.join()
        self.carry()
        brief = self.joined(frames.BRIEF)
        self.assertLessEqual(len(brief), pacing.BRIEF_BYTES + 1)
        self.assertEqual((brief[0], output_in(brief[1:])[:8]), (1, b"\x1b[?2004h"))
        self.assertTrue(output.endswith(output_in(brief[1:])[8:]))
        self.assertEqual((output_in(self.joined(frames.WHOLE)), self.arrived[-1]), (output, (frames.WHOLE, b"")))

    def test_a_replay_that_deflates_well_goes_whole_at_once(self):
        self.show(b"spinner\r" * 100_000, viewed=False)
        self.join()
        self.carry()
        ((kind, payload),) = self.arrived
        self.assertEqual((kind, payload[0], output_in(payload[1:])), (frames.BRIEF, 0, b"spinner\r" * 100_000))

    def test_an_ending_never_starts_inside_a_sequence_or_a_character(self):
        whole = "\x1b[1;31m日".encode()
        self.show(whole * 3, viewed=False)
        for size in range(1, 2 * len(whole)):
            self.assertTrue(self.screen.ending(size)[0][2].startswith((whole, "日".encode())), size)

    def test_live_output_overtakes_the_whole_replay(self):
        self.show(noise(900_000), viewed=False)
        self.join()
        self.carry(lambda: self.now_s > 1)
        self.show(b"echo")
        self.carry(lambda: self.joined(frames.BYTES))
        self.assertLess(self.now_s, 1.4)

    def test_what_the_link_can_carry_in_time_arrives_whole(self):
        self.join()
        self.show(noise(100_000))
        self.carry()
        self.assertEqual(self.joined(frames.BYTES), noise(100_000))

    def test_a_flood_of_any_size_is_caught_up_with(self):
        self.join()
        for size in (200_000, 500_000, 1_900_000, 3_000_000):
            ended_s, self.arrived = self.now_s, []
            self.show(noise(size) + b"END")
            self.carry(
                lambda: any(
                    (output_in(payload[1:]) if kind == frames.BRIEF else payload).endswith(b"END")
                    for kind, payload in self.arrived
                )
            )
            self.assertLess(self.now_s - ended_s, 2, size)
            self.carry()

    def test_a_viewer_that_is_behind_when_the_run_ends_gets_its_last_screen(self):
        self.join()
        self.show(noise(1_000_000) + b"END")
        self.viewer.flush()
        self.assertTrue(output_in(self.in_link[-1][frames.HEADER.size + 1 :]).endswith(b"END"))
