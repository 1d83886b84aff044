"""Show a run's progress, and keep a checkpoint from which it resumes to the identical result."""

import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ecgpipe.evolution.loop import Monitor, Run
from ecgpipe.fingerprint import code_fingerprint
from ecgpipe.learners.base import Learner
from ecgpipe.training.fit import TrainingSet

FOLDER = Path(".checkpoints")  # DVC deletes a stage's outputs before it runs, so they cannot be there.
_DIGEST_BYTES = 32


class Checkpointer(Monitor):
    def __init__(
        self, name: str, learner: Learner, given: TrainingSet, show: Callable[[int, int], None]
    ) -> None:
        self._path = FOLDER / f"{name}-{learner.random_state}"
        self._learner, self._given, self._show = learner, given, show
        self._every_s = float(os.environ.get("ECGPIPE_CHECKPOINT_S", 15))
        self._saved_at = time.monotonic()

    @cached_property
    def _key(self) -> bytes:
        """Stands for the data, the parameters and the code."""
        settings = {**self._learner.get_params(), "n_jobs": None, "balance": self._given.balance}
        code = [code_fingerprint(), sys.version, *map(version, ("numpy", "numba", "scikit-learn", "scipy"))]
        digest = hashlib.sha256(repr((type(self._learner), settings, code)).encode())
        for array in (self._given.X, self._given.y, self._given.X_val, self._given.y_val):
            digest.update(repr(array.shape).encode() + array.tobytes())
        return digest.digest()

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._key + payload).digest()

    def resume(self) -> Run[Any, Any] | None:
        if not self._path.is_file():
            return None
        saved = self._path.read_bytes()
        if saved[:_DIGEST_BYTES] != self._seal(saved[_DIGEST_BYTES:]):
            return None
        run = pickle.loads(saved[_DIGEST_BYTES:])
        print(f"Resuming from the checkpoint at step {len(run.history) - 1}.", file=sys.stderr)
        return run

    def progress(self, done: int, total: int) -> None:
        self._show(done, total)

    def update(self, run: Run[Any, Any], steps: int) -> None:
        if time.monotonic() - self._saved_at < self._every_s:
            return
        payload, temporary = pickle.dumps(run), self._path.with_name(f"{self._path.name}.part")
        with suppress(OSError):  # A run that cannot keep a checkpoint can still finish.
            FOLDER.mkdir(exist_ok=True)
            temporary.write_bytes(self._seal(payload) + payload)
            temporary.replace(self._path)
        self._saved_at = time.monotonic()

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
