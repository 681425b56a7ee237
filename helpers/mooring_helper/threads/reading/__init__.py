"""Conversations on their way to a client. Reading takes no lease and changes nothing."""
