"""What the client is told about an exception."""

from __future__ import annotations

import errno

from ..base.documents import Json, encode
from ..base.errors import Refusal


def describe(error: BaseException) -> bytes:
    """The payload of a FAILED frame."""
    return encode(as_document(error))


def as_document(error: BaseException) -> Json:
    if _is_read_only(error):
        cause = f"{error.filename or 'a file'} is on a read-only filesystem" if isinstance(error, OSError) else error
        error = Refusal("read_only_host", f"The host takes no change: {cause}.", {"kind": "remount"})
    if isinstance(error, Refusal):
        return {"code": error.code, "message": error.sentence, "remedy": error.remedy}
    import traceback

    trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    if _is_disk_full(error):
        return {"code": "disk_full", "message": str(error), "trace": trace}
    message = str(error) if isinstance(error, OSError) else f"{type(error).__name__}: {error}"
    return {"code": "failed", "message": message, "trace": trace}


def _is_read_only(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.EROFS
    return type(error).__module__ == "sqlite3" and "readonly database" in str(error)


def _is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # Before Python 3.11 a SQLite error carries only its text.
    return type(error).__module__ == "sqlite3" and "disk is full" in str(error)
