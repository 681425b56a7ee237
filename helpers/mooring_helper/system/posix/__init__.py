"""A Mac, by way of `flock`, `select`, `getsid`, `ps` and `lsof`. Nothing here needs ctypes."""
