"""Usage: contender.py FILE. Says whether its lock keeps this process out, and stays until stdin ends."""

import fcntl
import sys

if __name__ == "__main__":
    with open(sys.argv[1], "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            print("let in", flush=True)
        except BlockingIOError:
            print("kept out", flush=True)
    sys.stdin.read()
