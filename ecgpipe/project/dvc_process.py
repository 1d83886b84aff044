"""The `dvc` command, as `ecgpipe repro` starts it for each stage."""

import signal
import sys

from ecgpipe.console import collect_garbage_rarely

if __name__ == "__main__":
    # DVC rewrites dvc.lock in place, so Ctrl-C must not reach it. Its stage is stopped instead, and it then exits.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_rarely()
    from dvc.cli import main

    sys.exit(main())
