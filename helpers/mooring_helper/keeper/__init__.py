"""The keeper: the process that supervises one run, holds its leases and alone grants control of it."""
