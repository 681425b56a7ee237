from __future__ import annotations

import unittest

from mooring_helper.base.errors import Refusal
from mooring_helper.leases.prompts import PromptQueue
from mooring_helper.ops import prompts
from mooring_helper.places.place import Place
from mooring_helper.places.sites import make_site, remember
from store_fixtures import uuid


class SendToOneRun(unittest.TestCase):
    def test_parks_nothing_once_that_run_has_ended(self) -> None:
        site, thread = make_site(Place(), "claude", {}), uuid(1)
        remember(site)
        address = {"storeKey": site.key, "id": thread, "onlyRun": "r12345678"}
        prompt = {"key": "pfirst", "text": "hello", "client": {"name": "laptop"}, "argv": ["true"], "env": {}}

        with self.assertRaises(Refusal) as refused:
            prompts.send({**address, **prompt, "launch": {"assumeStopped": False}})

        self.assertEqual(refused.exception.code, "forbidden")
        self.assertEqual(PromptQueue(site.place, site.key, thread).all(), [])
