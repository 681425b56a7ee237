"""What differs between operating systems. The modules here are the interface, and each takes its part from one folder.

`linux/` uses /proc and Linux's own calls. `posix/` serves a Mac, with what both systems share. It is never a fallback
on Linux, where its locks would not keep out those of `linux/`.
"""

import sys

ON_MAC = sys.platform == "darwin"
NEEDED_MODULES = () if ON_MAC else ("ctypes",)  # Some distributions leave it out of their smallest Python.
UTF8_LOCALE = "en_US.UTF-8" if ON_MAC else "C.UTF-8"
