"""Unix sockets in a run's folder, whatever the length of its path."""

from . import ON_MAC

if ON_MAC:
    from .posix.sockets import connect, listen
else:
    from .linux.sockets import connect, listen

__all__ = ["connect", "listen"]
