from __future__ import annotations

import unittest

from mooring_helper.base.errors import Refusal
from mooring_helper.leases.prompts import PromptQueue
from mooring_helper.ops import prompts
from mooring_helper.places.place import Place
from mooring_helper.places.sites import make_site, remember
from mooring_helper.runs import parking
from store_fixtures import uuid


class RepeatedSend(unittest.TestCase):
    def test_leaves_no_prompt_parked_for_a_thread_that_has_gone(self) -> None:
        site, thread = make_site(Place(), "claude", {}), uuid(1)
        remember(site)
        queue = PromptQueue(site.place, site.key, thread)
        document = {"text": "hello", "client": "laptop", "argv": ["true"], "env": {}}
        parking.park(queue, "pfirst", document)
        run = {"run": "r12345678", "client": {"name": "laptop"}, "harness": "claude", "mode": "headless", "env": {}}
        target = {"storeKey": site.key, "thread": thread, "directory": "/", "mustExist": True}
        launch = {**run, **target, "restricted": False, "assumeStopped": False}

        with self.assertRaises(Refusal) as refused:
            prompts.send(
                {**document, **target, "client": run["client"], "id": thread, "key": "pfirst", "launch": launch}
            )

        self.assertEqual(refused.exception.code, "not_found")
        self.assertEqual(queue.all(), [])
