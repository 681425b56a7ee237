"""Usage: -m without_processes MODULE. Runs its tests outside the lab, and skips each that turns to another process."""

import os
import sys
import unittest

TOUCHING = ("os.kill", "os.killpg", "os.fork", "os.exec", "os.posix_spawn", "os.system", "subprocess.Popen")


def audit(event, args):
    path = os.fsdecode(args[0]) if event in ("open", "os.listdir") and isinstance(args[0], (str, bytes)) else ""
    if event in TOUCHING or (f"{path}/".startswith("/proc/") and not path.startswith("/proc/self/")):
        raise unittest.SkipTest("it touches a process, which only the lab may")


sys.addaudithook(audit)
sys.exit(not unittest.main(module=None, exit=False).result.wasSuccessful())
