"""Copying files to and from a host or a sandbox."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..places.place import find_place
from ..wire.streams import Stream, serve
from ..work import copying, images

if TYPE_CHECKING:
    from ..base import protocol


__all__ = ["keep_image", "look", "read", "scan", "write"]


def scan(params: protocol.FilesScan) -> protocol.FilesScanReply:
    place = find_place(params["sandbox"])
    root = copying.resolve(place, params["path"])
    return {"root": root, "entries": copying.scan(place.tree, root)}


def look(params: protocol.FilesLook) -> protocol.FilesLookReply:
    tree = find_place(params["sandbox"]).tree
    return [copying.look(tree, file["path"], file["bytes"]) for file in params["files"]]


def read(params: protocol.FilesRead) -> Stream[protocol.FilesReadReply]:
    tree = find_place(params["sandbox"]).tree
    return serve({}, lambda sock: copying.send(tree, params["paths"], sock))


def write(params: protocol.FilesWrite) -> Stream[protocol.FilesWriteReply]:
    tree = find_place(params["sandbox"]).tree
    return serve({}, lambda sock: copying.receive(tree, params["directory"], params["entries"], sock))


def keep_image(params: protocol.FilesKeepImage) -> Stream[protocol.FilesKeepImageReply]:
    shelf = images.find_shelf(params["sandbox"])
    return serve({"path": f"{shelf.seen_as}/{params['name']}"}, lambda sock: images.keep(shelf, params["name"], sock))
