"""File operations that must follow no link and overwrite nothing. Each takes a name in an open folder."""

from . import ON_MAC

if ON_MAC:
    from .posix.files import make_folder_accessible, rename_exclusively
else:
    from .linux.files import make_folder_accessible, rename_exclusively

__all__ = ["make_folder_accessible", "rename_exclusively"]
