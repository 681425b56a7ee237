import os
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from mooring_helper.base.documents import encode
from mooring_helper.places.sandbox.engine import Engine, Reply, find_drawback, find_engine

SNAP = {"DockerRootDir": "/var/snap/docker/common/var-lib-docker", "SecurityOptions": ["name=apparmor"]}
ROOTLESS = {"SecurityOptions": ["name=rootless"]}


class Drawbacks(unittest.TestCase):
    def test_an_engine_s_drawback_has_its_remedy(self) -> None:
        for info, loginctl, remedy in (
            (SNAP, "echo Linger=yes", "replace_snap"),
            ({**SNAP, "SecurityOptions": []}, "echo Linger=no", None),
            (ROOTLESS, "echo Linger=no", "enable_linger_there"),
            (ROOTLESS, "echo Linger=yes", None),
            (ROOTLESS, "exit 1", None),
        ):
            with self.subTest(info=info, loginctl=loginctl), tempfile.TemporaryDirectory() as folder:
                program = Path(folder, "loginctl")
                program.write_text(f"#!/bin/sh\n{loginctl}\n")
                program.chmod(0o755)
                environment = patch.dict(os.environ, PATH=folder, DOCKER_HOST=f"unix://{folder}/engine.sock")
                with environment, patch.object(Engine, "request", return_value=Reply(200, encode(info))):
                    drawback = find_drawback(find_engine())
                self.assertEqual(drawback and drawback["remedy"]["kind"], remedy)
