"""A sandbox as a place. What its container can write is hostile; the rest of its folder is Mooring's."""
