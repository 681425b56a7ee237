"""Sandboxes, seen from their host. What a container can write is hostile; the rest of its folder is Mooring's."""
