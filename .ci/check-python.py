"""Stop, with advice, unless constraints.txt has wheels for this Python. Even Python 2 must run this file."""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)

if not OLDEST <= sys.version_info[:2] <= NEWEST:
    sys.exit(
        "ecgpipe needs Python 3.11 to 3.14, and "
        + sys.executable
        + " is "
        + platform.python_version()
        + ".\n"
        "Install one of those and name it, as in: make demo PYTHON=python3.13\n"
        "If there is a .venv folder here, delete it first."
    )
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    sys.exit(
        "The pinned versions have no wheels for an Intel Mac, or for an Intel build of Python on a newer Mac.\n"
        "Older versions do. In a virtual environment, run: pip install --prefer-binary . && ecgpipe demo"
    )
