"""Looking at processes."""

from . import ON_MAC
from .linux.processes import find_nested
from .process import Process, ProcessTable

if ON_MAC:
    from .posix.processes import own_namespace, read_process, read_table
else:
    from .linux.processes import own_namespace, read_process, read_table

__all__ = ["Process", "ProcessTable", "find_nested", "own_namespace", "read_process", "read_table"]
