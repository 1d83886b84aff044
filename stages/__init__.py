"""One entry point per DVC stage."""

from ecgpipe.console import collect_garbage_rarely

collect_garbage_rarely()
