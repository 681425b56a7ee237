"""Moves Claude's store to another name in the home, and leaves links at its earlier names.

It is one step, so a harness that is running never finds its store missing.
"""

import ctypes
import os
import sys

AT_FDCWD, RENAME_EXCHANGE = -100, 2


def link(name: str, target: str) -> None:
    draft = f".link-{os.getpid()}"
    os.symlink(target, draft)
    os.replace(draft, name)


old = os.path.basename(os.path.realpath(".claude"))
new = ".claude-b" if old == ".claude-a" else ".claude-a"
# The link that leads to itself is right once it has changed places with the folder.
link(new, new)
if ctypes.CDLL(None).renameat2(AT_FDCWD, old.encode(), AT_FDCWD, new.encode(), RENAME_EXCHANGE):
    sys.exit("The store could not be moved")
link(".claude", new)
