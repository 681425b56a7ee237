"""Finding stores. A site is one store in its place, with the key that names it in refs, leases and the ledger."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Mapping, NamedTuple

from ..base.digests import sha256_hex
from ..base.documents import Json
from ..base.durable import read_document, write_document
from ..base.errors import CannotTell, Refusal
from ..base.state import STORE_KEY, state_path
from ..base.tree import Tree
from ..stores import HARNESSES, store_class
from ..stores.base import Store
from ..stores.storeless import open_store
from ..system.processes import ProcessTable
from ..system.writable import read_only_reason
from .aliases import read_aliases, store_keys, write_alias
from .place import Place, all_places, find_place

if TYPE_CHECKING:
    from ..base import protocol


THREAD_ID = re.compile(r"\w[\w.+=-]{0,199}\Z", re.ASCII)
MAX_PATH, MAX_SANDBOX_STORES = 4096, 100
KEPT_GONE = 20  # Stores that are no longer there. One may be on a disk that is not mounted.


class Site(NamedTuple):
    key: str
    harness: str
    place: Place
    store: Store

    @property
    def keys(self) -> list[str]:
        """Its key, then those that it had before it was moved."""
        return store_keys(self.place, self.key)

    def remembering(self) -> Site:
        """See `Store.remembering`."""
        return self._replace(store=self.store.remembering())

    def describe(self) -> protocol.Site:
        return {"key": self.key, "harness": self.harness, "sandbox": self.place.sandbox, "path": self.store.path}


def make_site(place: Place, harness: str, env: Mapping[str, str]) -> Site:
    store = open_store(harness, place.tree, place.home, env)
    # By the real path, so that two spellings of one store share their leases.
    name = "\0".join([harness, place.sandbox or "", place.tree.real_path(store.path)])
    return Site(sha256_hex(os.fsencode(name))[:10], harness, place, store)


def discover(place: Place, table: ProcessTable | None) -> list[Site]:
    """The default stores, those that the user's environment or a running harness names, and all that were ever seen."""
    classes = {harness: store_class(harness) for harness in HARNESSES}
    variables = {name for store in classes.values() for name in store.variables}
    everywhere = _remembered()
    remembered = {key: saved for key, saved in everywhere.items() if saved.get("sandbox") == place.sandbox}
    candidates = [(harness, env) for env in [*place.store_environments(variables), {}] for harness in classes]
    candidates += [(saved["harness"], _env_today(place, saved)) for saved in remembered.values()]
    processes = table.all if table else []
    running = [(h, p) for p in processes for h, store in classes.items() if p.name == h or store.is_harness(p)]
    candidates += [(harness, _absolute(p.env, p.cwd)) for harness, p in running]
    sites: dict[str, Site] = {}
    tried = set()
    for harness, env in candidates:
        names = classes[harness].variables if harness in classes else ()
        chosen = (harness, *map(env.get, names))
        if chosen not in tried:
            tried.add(chosen)
            with suppress(OSError, Refusal):
                site = make_site(place, harness, env)
                if len(site.store.path) <= MAX_PATH and (place.sandbox is None or len(sites) < MAX_SANDBOX_STORES):
                    sites.setdefault(site.key, site)
    for site in sites.values():
        with suppress(OSError):
            is_news = remembered.get(site.key) != _document(site)
            if is_news and place.tree.stat(site.store.path) and not read_only_reason():
                remember(site)
    with suppress(OSError):
        # A store that has moved back gives no news, since it is remembered as it is.
        if remembered.keys() - sites.keys():
            follow_moves(place)
    if place.sandbox is None and len(everywhere) > KEPT_GONE:
        from .old_stores import forget_gone

        forget_gone(everywhere, sites, KEPT_GONE)
    aliases = read_aliases(place)
    return [site for site in sites.values() if site.key not in aliases]


def discover_all() -> list[Site]:
    return [site for place in all_places() for site in discover(place, try_look(place))]


def try_look(place: Place) -> ProcessTable | None:
    with suppress(CannotTell):
        return place.look()
    return None


def remember(site: Site) -> None:
    """A store that only one process named must still be found once that process has ended."""
    path = state_path("stores", f"{site.key}.json")
    if read_document(Tree(), path) != _document(site):
        write_document(Tree(), path, _document(site))
    follow_moves(site.place, site.harness)


def follow_moves(place: Place, harness: str | None = None) -> dict[str, Site]:
    """Where each remembered store is today, by the key that it had. The keys that have changed become aliases.

    It is called before any lease is taken, so that no store is leased under two names.
    """
    if place.sandbox is not None:
        return {}
    found: dict[str, Site] = {}
    for key, saved in _remembered().items():
        if saved.get("sandbox") is None and harness in (None, saved["harness"]):
            with suppress(OSError, Refusal):
                found[key] = make_site(place, saved["harness"], _env_today(place, saved))
    aliases = read_aliases(place)
    for key, site in list(found.items()):
        # The link that once showed where it went may have been removed since.
        if key in aliases and aliases[key] in found and not os.path.exists(site.store.path):
            found[key] = found[aliases[key]]
    for key, site in found.items():
        if aliases.get(key, key) != site.key and not read_only_reason():
            if site.key not in found:
                write_document(Tree(), state_path("stores", f"{site.key}.json"), _document(site))
            write_alias(place, key, site.key)
    return found


def find_site(key: str) -> Site:
    """The store that has this key, or had it before it was moved."""
    saved = _read_remembered(key) if STORE_KEY.match(key) else None
    if saved:
        place = find_place(saved.get("sandbox"))
        moved = follow_moves(place, saved["harness"]).get(key)
        site = moved or make_site(place, saved["harness"], saved["env"])
        if moved or site.key == key:
            return site
    for site in discover_all():
        if site.key == key:
            return site
    raise Refusal("not_found", "The store that held this thread is no longer there.")


def rebase(path: str, old: str, new: str) -> str:
    """The path as it is once the folder `old` has become `new`."""
    return new + path[len(old) :] if f"{path}/".startswith(f"{old}/") else path


def _document(site: Site) -> Json:
    place = site.place
    return {"v": 1, "harness": site.harness, "sandbox": place.sandbox, "env": site.store.env, "home": place.home}


def _env_today(place: Place, saved: Json) -> dict[str, str]:
    """A store that a variable placed inside the home goes along when the home is renamed."""
    old_home = saved.get("home", place.home)
    return {
        name: value if old_home == place.home or os.path.exists(value) else rebase(value, old_home, place.home)
        for name, value in saved["env"].items()
    }


def _remembered() -> dict[str, Json]:
    keys = [name[:-5] for name in Tree().scan(state_path("stores")) if name.endswith(".json")]
    return {key: saved for key, saved in zip(keys, map(_read_remembered, keys)) if saved}


def _read_remembered(key: str) -> Json | None:
    saved = read_document(Tree(), state_path("stores", f"{key}.json"))
    return saved if saved and "harness" in saved and "env" in saved else None


def _absolute(env: Mapping[str, str], cwd: str | None) -> dict[str, str]:
    relative = ("./", "../")
    return {n: os.path.normpath(f"{cwd}/{v}") if cwd and v.startswith(relative) else v for n, v in env.items()}


def check_thread_id(thread: str) -> str:
    if not THREAD_ID.match(thread):
        raise Refusal("bad_usage", f"{thread!r} cannot be a thread's id.")
    return thread
