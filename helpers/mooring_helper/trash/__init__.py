"""Deleting with an undo. A thread in the trash is a parcel: its files and rows, outside any store."""
