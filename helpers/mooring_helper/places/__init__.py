"""The host or a sandbox, as a set of files and processes, and the stores in it."""
