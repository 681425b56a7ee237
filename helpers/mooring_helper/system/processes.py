"""Looking at processes."""

from . import ON_MAC
from .process import Process, ProcessTable

if ON_MAC:
    from .posix.processes import own_namespace, read_process, read_table
else:
    from .linux.processes import own_namespace, read_process, read_table

__all__ = ["Process", "ProcessTable", "own_namespace", "read_process", "read_table"]
