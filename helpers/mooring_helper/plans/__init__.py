"""The crash-safe steps that a delete, a restore and a move share."""
