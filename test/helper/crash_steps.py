"""Fails a delete, a restore, a purge, a move or a batch at each of its steps, and checks that one whole copy is left.

Usage: crash_steps.py ACTION HARNESS kill|full|lose HOMES STATES
The stores are made under HOMES and Mooring's state under STATES. It prints how many steps led to each outcome.
With `lose`, each kill is followed by the loss of the ledger and a repair.
"""

from __future__ import annotations

import itertools
import json
import sys
from collections import Counter
from contextlib import suppress
from typing import Callable

from crash_driver import Failed, Fault, Killed
from crash_homes import BYSTANDER, THREAD, Home, carry, key, settle
from mooring_helper.ops import trash
from mooring_helper.trash.repair import repair
from store_fixtures import TIME_MS

ACTION, HARNESS, KIND, HOMES, STATES = sys.argv[1:]


def fresh(name: str = "source") -> Home:
    return Home(f"{HOMES}/{name}", f"{STATES}/{name}-state", HARNESS, with_thread=name == "source")


def attempt(fault: Fault, work: Callable[[], object]) -> bool:
    """Whether it reported success. It may fail only because of the fault."""
    try:
        work()
    except (Killed, Failed):
        if not fault.struck:
            raise
        return False
    return True


def recover(step: int, work: Callable[[Fault], object]) -> None:
    """The recovery is killed too, again and again, each time later, until it gets through."""
    if KIND == "lose":
        work(Fault())
        return
    for at in itertools.count(1 + step % 3, 3):
        fault = Fault(at)
        with suppress(Killed):
            work(fault)
        if not fault.struck:
            return


def lose_ledgers(step: int, *homes: Home) -> None:
    """Each is emptied or overwritten, and looked at, before it is repaired."""
    for home in homes if KIND == "lose" else ():
        home.damage_ledger(b"" if step % 2 else b"x" * 4096)
        home.state_of_thread()
        home.run(repair)


def where(home: Home) -> str:
    """Checks that the thread is whole in the store or in the trash, and not in both."""
    state, entries = home.look()
    if state == "saved":
        assert (entries, home.parcels(), home.snapshot()) == ([], [], WHOLE), (entries, home.parcels(), home.snapshot())
        return "store"
    assert (state, home.snapshot(), len(entries)) == ("absent", WITHOUT, 1), (state, home.snapshot(), entries)
    home.call(trash.restore, entry=entries[0]["id"], copy=True)
    assert where(home) == "store"
    return "trash"


def delete(fault: Fault) -> str:
    home = fresh()
    done = attempt(fault, lambda: home.call(trash.delete, fault, key=key()))
    lose_ledgers(fault.at, home)
    recover(fault.at, home.look)
    outcome = where(home)
    assert outcome == "trash" or not done
    return outcome


def restore(fault: Fault) -> str:
    home = fresh()
    entry = home.call(trash.delete, key=key())["id"]
    done = attempt(fault, lambda: home.call(trash.restore, fault, entry=entry))
    lose_ledgers(fault.at, home)
    recover(fault.at, home.look)
    outcome = where(home)
    assert outcome == "store" or not done
    return outcome


def where_both(home: Home) -> str:
    """Checks that each of the two threads is whole in the store or in the trash, and free."""
    entries = home.look()[1]
    assert sorted(home.parcels()) == sorted(entry["id"] for entry in entries), (entries, home.parcels())
    for entry in entries:
        home.call(trash.restore, entry=entry["id"])
    assert where(home) == "store"
    assert home.state_of_thread(BYSTANDER) == "saved"
    return ("store", "apart", "trash")[len(entries)]


def delete_both(home: Home, fault: Fault | None = None) -> list[str]:
    reply = home.call(trash.delete_many, fault, threads={key(): THREAD, key(): BYSTANDER}, beforeMs=TIME_MS)
    return [entry["id"] for entry in reply["entries"]]


def delete_many(fault: Fault) -> str:
    home, reported = fresh(), []
    attempt(fault, lambda: reported.extend(delete_both(home, fault)))
    lose_ledgers(fault.at, home)
    recover(fault.at, home.look)
    assert set(reported) <= set(home.parcels()) and (fault.struck or len(reported) == 2)
    return where_both(home)


def restore_many(fault: Fault) -> str:
    home, reported = fresh(), []
    entries = delete_both(home)
    attempt(fault, lambda: reported.extend(home.call(trash.restore_many, fault, entries=entries)["entries"]))
    lose_ledgers(fault.at, home)
    recover(fault.at, home.look)
    assert not {entry["id"] for entry in reported} & set(home.parcels()) and (fault.struck or len(reported) == 2)
    return where_both(home)


def purge(fault: Fault) -> str:
    home = fresh()
    entry = home.call(trash.delete, key=key())["id"]
    attempt(fault, lambda: home.call(trash.purge, fault, entry=entry))
    lose_ledgers(fault.at, home)
    recover(fault.at, home.look)
    if home.look()[1]:
        return where(home)
    assert (home.parcels(), home.snapshot()) == ([], WITHOUT)
    return "destroyed"


def move(fault: Fault) -> str:
    source, destination, move_id = fresh(), fresh("destination"), key()
    untouched = destination.snapshot()
    done = attempt(
        fault, lambda: (carry(source, destination, move_id, fault), settle(source, destination, move_id, fault))
    )
    lose_ledgers(fault.at, source, destination)
    # With no client to finish it, the two sides must still never both offer the thread.
    if fault.at % 2:
        assert (source.look()[0], destination.look()[0]) != ("saved", "saved")
    recover(fault.at, lambda again: settle(source, destination, move_id, again))
    state, entries = destination.look()
    assert (entries, destination.parcels()) == ([], []), (entries, destination.parcels())
    if state == "absent":
        assert (done, destination.snapshot(), where(source)) == (False, untouched, "store")
        return "source"
    assert (state, destination.snapshot()) == ("saved", ARRIVED), (state, destination.snapshot())
    assert where(source) == "trash"
    return "destination"


def undisturbed() -> tuple[dict[str, object], ...]:
    source, destination, move_id = fresh(), fresh("destination"), key()
    whole, before = source.snapshot(), destination.snapshot()
    carry(source, destination, move_id)
    settle(source, destination, move_id)
    without, arrived = source.snapshot(), destination.snapshot()
    left = sorted(content for path, content in whole.items() if path not in without and isinstance(content, bytes))
    came = sorted(content for path, content in arrived.items() if path not in before and isinstance(content, bytes))
    # Claude's transcript gains a record that names its new directory.
    assert len(left) == len(came) > 1 and all(new.startswith(old) for old, new in zip(left, came))
    return whole, without, arrived


ACTIONS = {action.__name__: action for action in (delete, restore, delete_many, restore_many, purge, move)}
WHOLE, WITHOUT, ARRIVED = undisturbed()
outcomes: Counter[str] = Counter()
for step in itertools.count(1):
    injected = Fault(step, full_disk=KIND == "full")
    try:
        result = ACTIONS[ACTION](injected)
    except BaseException:
        print(f"At step {step}:", file=sys.stderr)
        raise
    if not injected.struck:
        break
    outcomes[result] += 1
print(json.dumps(outcomes))
