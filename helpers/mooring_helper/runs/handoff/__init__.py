"""Handing a thread from one client to another, step by step, with each step in the ledger."""
