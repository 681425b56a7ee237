"""Notices that the host posts about its runs, with no client connected.

Their address is a secret. It reaches the notifier on a pipe or a socket, and stays in that process's memory. No keeper
has it: the notifier watches a sandbox's runs from the host, through their records.
"""
