"""SHA-256 of a few bytes. `hashlib` loads OpenSSL, which takes as long as a small listing."""

from __future__ import annotations

import sys
from importlib import import_module

try:
    _sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    _sha256 = import_module("hashlib").sha256


def sha256_hex(data: bytes) -> str:
    return str(_sha256(data).hexdigest())
