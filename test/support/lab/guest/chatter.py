"""A program that floods its terminal with 3 MB of numbered lines, at its start and for each line that it is given.

The words are random, so the output deflates only to about half, which is worse than a harness's. Each flood ends with
`CURRENT/LINE/TIME/`. For the line `banner` it draws a first row, and then floods one other row alone.
"""

import random
import string
import sys
import time

FLOOD_LINES = 30_000
chance = random.Random(1)
words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(5000)]
lines = [f"{number:05} {' '.join(chance.choices(words, k=30))}"[:98] for number in range(FLOOD_LINES)]


def flood(tag):
    if tag == "banner":
        print("\x1b[2J\x1b[HBANNER", *(f"\x1b[3H{line}" for line in lines[:3000]), sep="")
    else:
        print("\n".join(lines))
    print(f"CURRENT/{tag}/{time.monotonic():.3f}/", flush=True)


flood("start")
for line in sys.stdin:
    flood(line.strip())
