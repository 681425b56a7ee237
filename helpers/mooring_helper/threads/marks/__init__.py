"""What people have marked on threads: names, pins, and what they have not read yet.

Marks lie in the host's own state, also for a sandbox's threads, and apart from the ledger, whose repair they outlast.
A mark stays while its thread is in the trash, so one may be of a thread that no store has.
"""
