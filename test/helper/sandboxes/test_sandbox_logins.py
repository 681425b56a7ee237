import json
import os
import tempfile
import unittest
from pathlib import Path

from mooring_helper.base.tree import Tree
from mooring_helper.sandboxes.logins import Loan, lend_login

OAUTH = {"type": "oauth", "access": "short", "refresh": "once", "expires": 1_900_000_000_000}
LOGINS = {
    "gemini": (
        ".gemini/oauth_creds.json",
        {"access_token": "short", "refresh_token": "once", "expiry_date": OAUTH["expires"]},
    ),
    "opencode": (".local/share/opencode/auth.json", {"one": OAUTH, "other": {"type": "api", "key": "key"}}),
    "pi": (".pi/agent/auth.json", {"one": OAUTH}),
}


def put(path: Path, document: dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))


class Lending(unittest.TestCase):
    def setUp(self) -> None:
        self.other = Path(tempfile.mkdtemp())

    def test_the_copy_is_private_and_has_everything_but_the_refresh_token(self) -> None:
        for harness, (path, login) in LOGINS.items():
            with self.subTest(harness):
                put(Path.home() / path, login)
                self.assertEqual(lend_login(harness, Tree(), str(self.other)), Loan("lent", OAUTH["expires"]))
                copy = self.other / path
                self.assertEqual(json.loads(copy.read_text()), json.loads(json.dumps(login).replace("once", "")))
                self.assertEqual(os.stat(copy).st_mode & 0o777, 0o600)

    def test_a_copy_is_renewed_but_a_login_of_the_other_home_s_own_is_kept(self) -> None:
        path = LOGINS["pi"][0]
        for expires in (1, 2):
            put(Path.home() / path, {"one": {**OAUTH, "expires": expires}})
            self.assertEqual(lend_login("pi", Tree(), str(self.other)), Loan("lent", expires))
        put(self.other / path, {"own": OAUTH})
        self.assertEqual(lend_login("pi", Tree(), str(self.other)), Loan("kept"))
        self.assertIn("own", (self.other / path).read_text())

    def test_nothing_is_written_where_there_is_nothing_to_lend(self) -> None:
        outcomes = [lend_login(harness, Tree(), str(self.other)).outcome for harness in ("codex", "copilot")]
        self.assertEqual((outcomes, os.listdir(self.other)), (["missing", "unsupported"], []))
