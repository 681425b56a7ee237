import fcntl
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from unittest.mock import patch

from mooring_helper.system.linux import processes as linux
from mooring_helper.system.posix import locks, machine, processes


class PosixTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(" with spaces")
        self.addCleanup(folder.cleanup)
        self.folder = folder.name

    def open(self):
        fd = os.open(f"{self.folder}/lock", os.O_RDWR | os.O_CREAT)
        self.addCleanup(os.close, fd)
        return fd

    def test_a_lock_keeps_out_another_descriptor_of_the_same_process(self):
        first, second = self.open(), self.open()
        self.assertEqual([locks.is_taken(second), locks.take(first)], [False, True])
        self.assertEqual([locks.is_taken(second), locks.take(second)], [True, False])

    def test_one_who_only_asks_makes_no_taker_fail(self):
        asker, taker = self.open(), self.open()
        fcntl.flock(asker, fcntl.LOCK_SH)
        with patch("time.sleep", lambda _: fcntl.flock(asker, fcntl.LOCK_UN)):
            self.assertTrue(locks.take(taker))

    def test_of_many_takers_and_askers_exactly_one_wins(self):
        won = []

        def contend(fd):
            locks.is_taken(fd)
            won.append(locks.take(fd))

        threads = [threading.Thread(target=contend, args=[self.open()]) for _ in range(30)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(won.count(True), 1)

    def test_ps_and_lsof_say_what_proc_says(self):
        script = f"{self.folder}/the script.py"
        with open(script, "w") as file:
            file.write("print(flush=True); input()")
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": self.folder, "start_new_session": True}
        env, fd = {"HOME": self.folder, "EMPTY": "", "LAST": "a=b"}, self.open()
        with subprocess.Popen([sys.executable, script, "--flag", "X=1"], env=env, pass_fds=[fd], **options) as child:
            child.stdout.readline()
            ours, truth = processes.read_table().by_pid[child.pid], linux.read_process(child.pid)
            for detail in ("argv", "env", "cwd", "parent", "session"):
                self.assertEqual(getattr(ours, detail), getattr(truth, detail))
            self.assertEqual(ours.open_files[fd], truth.open_files[fd])
            self.assertEqual(processes.read_process(child.pid).start_ticks, ours.start_ticks)
            child.kill()
        self.assertIsNone(processes.read_process(child.pid))

    def test_a_macs_own_rows_are_understood(self):
        me, program = os.getpid(), "/Users/dev/Library/Application Support/Claude/claude"
        row = f"{me:5}     1 {os.getuid():5} S+   Tue Dec  1 09:05:07 2026     {program}\n"
        with patch.object(processes, "output", lambda *argv: row if "lstart=" in argv else f"{me:5} claude -r\n"):
            (found,) = processes.read_table().all
            self.assertEqual([found.name, found.started_ms, found.argv], ["claude", 1796115907000, ["claude", "-r"]])
            self.assertTrue(found.hides_env)
        mounts = (
            "/dev/disk3s1 on / (apfs, local)\n//dev@nas/a on /Volumes/My (old) disk (smbfs, nodev, mounted by dev)\n"
        )
        with patch.object(machine, "_ask_once", lambda *_: mounts):
            self.assertEqual(machine.mounts(), [("/", "apfs"), ("/Volumes/My (old) disk", "smbfs")])
