"""Waiting for descriptors. Linux's `select` takes none above 1023, and a Mac's `poll` takes no terminal."""

from . import ON_MAC

if ON_MAC:
    from .posix.polling import POLLHUP, POLLIN, POLLOUT, Poll
else:
    from select import POLLHUP, POLLIN, POLLOUT
    from select import poll as Poll  # type: ignore[assignment]

__all__ = ["POLLHUP", "POLLIN", "POLLOUT", "Poll"]
