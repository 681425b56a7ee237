"""Usage: __main__.py RUN_FOLDER dtach|pty"""

import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    from mooring_helper.keeper.startup import main

    main(sys.argv[1], sys.argv[2] == "dtach")
