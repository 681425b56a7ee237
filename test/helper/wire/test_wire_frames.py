import io
import os
import random
import unittest

from mooring_helper.wire.frames import Sender, read_frames


def encode(frames):
    reading, writing = os.pipe()
    sender = Sender(writing)
    for frame in frames:
        sender.send(*frame)
    os.close(writing)
    with open(reading, "rb") as pipe:
        return pipe.read()


class Frames(unittest.TestCase):
    def samples(self):
        dice = random.Random(7)
        for _ in range(1000):
            payloads = [bytes(dice.randrange(256) for _ in range(dice.randrange(30))) for _ in range(5)]
            yield dice, [(dice.randrange(256), dice.getrandbits(32), payload) for payload in payloads]

    def test_frames_come_out_as_they_went_in_under_any_buffering(self):
        for dice, frames in self.samples():
            source = io.BufferedReader(io.BytesIO(encode(frames)), dice.randint(1, 40))
            self.assertEqual(list(read_frames(source.read)), frames)

    def test_damaged_input_gives_only_frames_that_are_whole(self):
        for dice, frames in self.samples():
            data = bytearray(encode(frames))
            data[dice.randrange(len(data))] = dice.randrange(256)
            del data[dice.randrange(len(data)) :]
            self.assertTrue(data.startswith(encode(read_frames(io.BytesIO(data).read))))
