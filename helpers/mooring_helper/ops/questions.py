"""Reading and answering what a waiting agent asks. Its keeper decides, and the client checks what a keeper says."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ..base.documents import Json
from ..leases.liveness import Verdict
from ..places.place import find_place
from ..runs import keepers
from .runs import describe_end

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["answer", "read"]

READ_WAIT_S, ANSWER_WAIT_S = 15.0, 120.0


def read(params: protocol.QuestionsRead) -> protocol.QuestionsReadReply:
    return cast("protocol.QuestionsReadReply", _ask(params["sandbox"], params["run"], {"op": "question"}, READ_WAIT_S))


def answer(params: protocol.QuestionsAnswer) -> protocol.QuestionsAnswerReply:
    request = {"op": "answer", **params}
    return cast("protocol.QuestionsAnswerReply", _ask(params["sandbox"], params["run"], request, ANSWER_WAIT_S))


def _ask(sandbox: str | None, run: str, request: Json, wait_s: float) -> object:
    place = find_place(sandbox)
    reply = keepers.ask(place, run, request, wait_s)
    if isinstance(reply, Verdict):
        return describe_end(place, run, reply)
    # So a keeper replies to a request that it does not know.
    return {"kind": "too_old"} if reply.get("kind") == "unknown" else reply
