"""What a keeper asks of the kernel."""

from . import ON_MAC

if ON_MAC:
    from .posix.calls import FolderWatch, adopt_orphans, end_with_parent, return_large_blocks
else:
    from .linux.calls import (  # type: ignore[assignment]
        FolderWatch,
        adopt_orphans,
        end_with_parent,
        return_large_blocks,
    )

__all__ = ["PTY_INPUT_BYTES", "FolderWatch", "adopt_orphans", "end_with_parent", "return_large_blocks"]

PTY_INPUT_BYTES = 1022 if ON_MAC else 4096  # The unread input that a terminal holds.
