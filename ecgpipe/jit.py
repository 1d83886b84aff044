"""Compile hot loops with numba, and cache the machine code by the content of their source.

numba's own cache sits beside the source and is found by path. Every queued experiment is a copy of the code
at another path, and would compile everything again. numba has no public way to key its cache by content, so
pyproject.toml caps its version, and tests/test_jit.py checks what this file assumes of it.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserWideCacheLocator
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets loops vectorise. NaN and infinity keep their meaning.
VECTORISE = {"reassoc", "contract", "arcp", "nsz"}


@cache
def _digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _source_files(function: FunctionType, seen: set[str]) -> set[str]:
    """The function's file, and the files of the compiled functions that its module imports."""
    seen.add(function.__code__.co_filename)
    for value in function.__globals__.values():
        if is_jitted(value) and value.py_func.__code__.co_filename not in seen:
            _source_files(cast(FunctionType, value.py_func), seen)
    return seen


class ContentLocator(UserWideCacheLocator):
    def __init__(self, function: FunctionType, file: str) -> None:
        super().__init__(function, file)
        digests = sorted(map(_digest, _source_files(function, {__file__})))
        self._key = hashlib.sha256(b"".join([numba.__version__.encode(), *digests])).hexdigest()[:24]

    def get_cache_path(self) -> str:
        return str(user_cache_path("ecgpipe") / "compiled" / self._key)


class _Storage(CompileResultCacheImpl):
    _locator_classes = [ContentLocator]  # noqa: RUF012


class _ForgivingCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and not the run."""

    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba would first import all that it needs to compile. Cached code needs only the allocator.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def kernel(function: F) -> F:
    """Decorate a hot loop. It runs without the GIL, so joblib's threads run it side by side.

    A kernel may call kernels that its module imports by name. Constants that it reads must be defined
    in its own file, or the cache would miss a change to them.
    """
    # Without inlining, fresh code calls one optimised copy of a callee and cached code another,
    # and the two round differently.
    compiled: Any = numba.njit(  # type: ignore[call-overload]
        function, nogil=True, fastmath=VECTORISE, error_model="numpy", forceinline=True, no_cfunc_wrapper=True
    )
    with suppress(RuntimeError):  # The user's cache folder is not writable: compile in every process.
        compiled._cache = _ForgivingCache(function)
    return cast(F, compiled)
