import io
import os
import socket
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from mooring_helper.base.errors import Refusal
from mooring_helper.base.tree import Tree
from mooring_helper.places.sandbox.folder import Folder
from mooring_helper.places.sandbox.tree import ConfinedTree
from mooring_helper.work import copying


def entry(path: str, replaces: bool = False) -> dict:
    return {"path": path, "kind": "file", "bytes": 3, "mode": 0o4755, "target": None, "replaces": replaces}


def framed(content: bytes) -> bytes:
    return len(content).to_bytes(8, "big") + content


class Copying(unittest.TestCase):
    def setUp(self) -> None:
        folder = Folder(f"box{os.urandom(4).hex()}")
        folder.create()
        self.tree = ConfinedTree(folder)
        self.work = Path(folder.path("work"))
        self.outside = Path(tempfile.mkdtemp())
        (self.outside / "secret").write_text("secret")

    def receive(self, entries: list, stream: bytes) -> None:
        copying.receive(self.tree, "/work", entries, mock.Mock(makefile=lambda _: io.BytesIO(stream)))

    def test_a_link_that_is_put_in_after_the_look_is_not_written_through(self) -> None:
        (self.work / "sub").symlink_to(self.outside)
        with self.assertRaisesRegex(Refusal, "follows no link"):
            self.receive([entry("sub/secret", replaces=True)], framed(b"new"))
        self.assertEqual((self.outside / "secret").read_text(), "secret")

    def test_what_is_put_in_place_of_a_scanned_file_is_not_read(self) -> None:
        (self.work / "link").symlink_to(self.outside / "secret")
        os.mkfifo(self.work / "pipe")
        for name in ("link", "pipe"):
            sock = mock.Mock(spec=socket.socket)
            with self.subTest(name), self.assertRaises(Refusal):
                copying.send(self.tree, [f"/work/{name}"], sock)
            sock.sendall.assert_not_called()

    def test_a_file_that_appears_after_the_look_is_not_overwritten(self) -> None:
        (self.work / "a").write_text("the agent's")
        with self.assertRaisesRegex(Refusal, "/work/a: File exists"):
            self.receive([entry("a")], framed(b"new"))
        self.assertEqual({path.name: path.read_text() for path in self.work.iterdir()}, {"a": "the agent's"})

    def test_a_stream_that_is_cut_off_leaves_the_old_file_and_no_draft(self) -> None:
        (self.work / "a").write_text("old")
        for length in (0, 4, 8, 10):
            with self.subTest(length), self.assertRaisesRegex(Refusal, "broken off"):
                self.receive([entry("a", replaces=True)], framed(b"new")[:length])
            self.assertEqual({path.name: path.read_text() for path in self.work.iterdir()}, {"a": "old"})

    def test_no_file_is_made_setuid(self) -> None:
        self.receive([entry("a")], framed(b"new"))
        self.assertEqual((self.work / "a").stat().st_mode & 0o7700, 0o700)

    def test_a_name_that_is_not_utf8_is_marked(self) -> None:
        os.close(os.open(os.fsencode(self.outside) + b"/caf\xe9", os.O_CREAT))
        kinds = [found["kind"] for found in copying.scan(Tree(), str(self.outside))]
        self.assertEqual(kinds, ["folder", "misnamed", "file"])

    def test_a_folder_is_refused_past_either_limit(self) -> None:
        deepest = self.work.joinpath(*"a" * copying.MAX_DEPTH)
        deepest.mkdir(parents=True)
        self.assertEqual(len(copying.scan(self.tree, "/work")), copying.MAX_DEPTH + 1)
        with mock.patch.object(copying, "MAX_ENTRIES", 64), self.assertRaisesRegex(Refusal, "more than 64 files"):
            copying.scan(self.tree, "/work")
        (deepest / "a").mkdir()
        with self.assertRaisesRegex(Refusal, "more than 64 deep"):
            copying.scan(self.tree, "/work")
