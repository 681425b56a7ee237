import os
import pwd
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from mooring_helper.system.linux import logind

ME = pwd.getpwuid(os.getuid()).pw_name


class LogindTest(unittest.TestCase):
    def kills(self, configuration, answer=None):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "logind.conf").write_text(f"[Login]\n{configuration}\n")
            stand_ins = {"CONFIGURATION": [folder], "_output": lambda _: answer and answer.encode()}
            with patch.multiple(logind, **stand_ins), patch("os.path.isdir", return_value=True):
                return logind.kills_at_logout()

    def test_the_lists_overrule_the_switch(self):
        for configuration, kills in {
            "#KillUserProcesses=yes": False,
            "KillUserProcesses = yes\r": True,
            "KillUserProcesses=yes\nKillUserProcesses=no": False,
            f"KillUserProcesses=yes\nKillExcludeUsers=root {ME}": False,
            f"KillUserProcesses=yes\nKillExcludeUsers={ME}\nKillExcludeUsers=": True,
            "KillUserProcesses=yes\nKillOnlyUsers=guest": False,
            f"KillOnlyUsers={ME}\nKillOnlyUsers=guest": True,
            f"KillOnlyUsers={ME}\nKillExcludeUsers={ME}": False,
        }.items():
            with self.subTest(configuration):
                self.assertEqual(self.kills(configuration), kills)

    def test_what_the_running_logind_says_overrules_the_files(self):
        self.assertTrue(self.kills("", "b true\nas 0\nas 0\n"))
        self.assertFalse(self.kills("KillUserProcesses=yes", f'b true\nas 0\nas 2 "root" "{ME}"\n'))
        self.assertTrue(self.kills("", f'b false\nas 1 "{ME}"\nas 0\n'))
