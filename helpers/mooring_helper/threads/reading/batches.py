"""Reading many threads for a client's index, on several cores where their store allows it."""

from __future__ import annotations

from typing import Generator, Iterator, NamedTuple

from ...base.documents import Json, encode
from ...base.errors import Refusal
from ...places.sites import find_site
from ...stores.base import Sighting, Store
from ...system.forks import share_out
from .changes import changes, may_match

THREADS_PER_JOB = (8, 100)  # At least and at most.
JOBS = 32
MAX_JOB_BYTES = 2 << 20


class Wanted(NamedTuple):
    number: int
    thread: str
    cursor: str | None
    depth: int
    title: str | None  # Set for a thread that is wanted only if it may hold the words.


def lines(by_store: dict[str, list[Wanted]], words: list[str]) -> Generator[bytes, None, None]:
    """Lines of JSON, each an array of batches. Threads come in any order, and the batches of one in theirs."""
    for store_key, wanted in by_store.items():
        try:
            store = find_site(store_key).store
            reader = _Reader(store, store.scan([]), words)
        except Exception as error:
            yield _line([encode(_failure(one, error)) for one in wanted])
            continue
        # The first is read here in any case, which imports what the forks need.
        here, shared = (wanted[:1], wanted[1:]) if store.reads_in_forks else (wanted, [])
        yield from reader.stream(here)
        size = min(max(len(shared) // JOBS, THREADS_PER_JOB[0]), THREADS_PER_JOB[1])
        jobs = [shared[start : start + size] for start in range(0, len(shared), size)]
        for job, result in share_out(reader.gather, jobs):
            done, _, line = result.partition(b" ")
            yield line
            yield from reader.stream(job[int(done) :])


class _Reader(NamedTuple):
    store: Store
    sightings: dict[str, Sighting]
    words: list[str]

    def stream(self, wanted: list[Wanted]) -> Iterator[bytes]:
        return (_line([encode(batch)]) for one in wanted for batch in self._batches(one))

    def gather(self, job: list[Wanted]) -> bytes:
        """How many of the threads fit into one line, a space, and that line."""
        gathered: list[bytes] = []
        size = 0
        for done, one in enumerate(job):
            before = len(gathered)
            for batch in self._batches(one):
                gathered.append(encode(batch))
                size += len(gathered[-1])
                if size > MAX_JOB_BYTES:
                    return b"%d %s" % (done, _line(gathered[:before]))
        return b"%d %s" % (len(job), _line(gathered))

    def _batches(self, wanted: Wanted) -> Iterator[Json]:
        number, thread, cursor, depth, title = wanted
        try:
            sighting = self.sightings.get(thread)
            if sighting is None:
                raise Refusal("not_found", "It is no longer in its store.")
            if title is not None and not may_match(self.store, thread, sighting, title, self.words, depth):
                yield {"n": number, "passedOver": True}
                return
            for batch in changes(self.store, thread, sighting, cursor, depth):
                yield {"n": number, **batch}
        except Exception as error:  # One thread that cannot be read must not keep the others out of the index.
            yield _failure(wanted, error)


def _failure(wanted: Wanted, error: Exception) -> Json:
    return {"n": wanted.number, "error": str(error)[:1000] or type(error).__name__}


def _line(batches: list[bytes]) -> bytes:
    return b"[" + b",".join(batches) + b"]\n"
