"""Finding the whole records on a line that is not one record.

A write that is cut short leaves no newline, so the harness's next record lands on the same line.
"""

from __future__ import annotations

import json

from ..base.documents import Json, parse_object

MAX_FAILURES = 50

_decode_from = json.JSONDecoder().raw_decode


def salvage(line: bytes) -> list[tuple[Json, int]]:
    """The records that follow one another up to the line's end, or from its start, each with the offset after it.

    Any other object on the line may be a part of the torn record, and is left out.
    """
    text = line.rstrip().decode("latin-1")  # One character a byte, so that positions are offsets.
    runs = _runs_of_objects(text)
    whole = [span for run in runs if run[0][0] == 0 or run[-1][1] == len(text) for span in run]
    return [(parse_object(line[start:end]) or {}, end) for start, end in whole]


def _runs_of_objects(text: str) -> list[list[tuple[int, int]]]:
    """The start and end of each outermost object that is whole. Those that touch are one run."""
    runs: list[list[tuple[int, int]]] = []
    start, failures = text.find('{"'), 0
    while start >= 0 and failures < MAX_FAILURES:
        try:
            end = _decode_from(text, start)[1]
        except (ValueError, RecursionError):
            end, failures = start + 1, failures + 1
        else:
            if not runs or runs[-1][-1][1] != start:
                runs.append([])
            runs[-1].append((start, end))
        start = text.find('{"', end)
    return runs
