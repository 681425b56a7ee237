"""Launching and stopping runs, talking to their keepers, parking prompts and handing over."""
