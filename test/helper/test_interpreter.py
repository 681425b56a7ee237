import importlib
import pkgutil
import sys
import unittest

import mooring_helper


class OldestPython(unittest.TestCase):
    def test_every_module_of_the_helper_loads_on_the_oldest_supported_python(self) -> None:
        self.assertEqual(sys.version_info[:2], (3, 8))
        for module in pkgutil.walk_packages(mooring_helper.__path__, "mooring_helper."):
            if not module.name.endswith("__main__"):
                with self.subTest(module.name):
                    importlib.import_module(module.name)
