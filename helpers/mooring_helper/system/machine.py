"""Which machine this is, and which of its boots."""

from . import ON_MAC

if ON_MAC:
    from .posix.machine import account_id, boot_id, machine_id, mounts, uptime_ms
else:
    from .linux.machine import account_id, boot_id, machine_id, mounts, uptime_ms

__all__ = ["account_id", "boot_id", "machine_id", "mounts", "uptime_ms"]
