"""Taking control of a run."""

from __future__ import annotations

from .. import keepers
from ..documents import Json
from ..liveness import Verdict
from ..sites import find_site
from .runs import describe_end

__all__ = ["takeover"]


def takeover(params: Json) -> Json:
    place = find_site(params["store"]).place
    request = {"op": "take", "client": params["client"], "key": params["key"], "hold": params["hold"]}
    answer = keepers.ask(place, params["run"], request)
    return describe_end(place, params["run"], answer) if isinstance(answer, Verdict) else answer
