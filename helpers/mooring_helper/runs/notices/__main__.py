"""The notifier. Its first request comes on stdin."""

import os
import sys

if __name__ == "__main__":
    package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    sys.path.insert(0, os.path.dirname(package))
    from mooring_helper.runs.notices.notifier import main

    main()
