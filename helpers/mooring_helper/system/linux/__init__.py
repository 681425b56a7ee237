"""What only Linux has."""

NEEDED_MODULES = ("ctypes",)  # Some distributions leave it out of their smallest Python.
