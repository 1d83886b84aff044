"""Compile hot loops with numba, and cache the machine code by the content of their source.

numba's own cache sits beside the source and is found by path. Every queued experiment and new project
is a copy of the code at another path, and would compile everything again.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from numba.core.caching import UserWideCacheLocator
from numba.extending import is_jitted
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, which lets loops vectorise. NaN and infinity keep their meaning.
VECTORISE = {"reassoc", "contract", "arcp", "nsz"}
_LOCATORS = "CACHE_LOCATOR_CLASSES"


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


def kernel(function: F) -> F:
    """Decorate a hot loop. It runs without the GIL, so joblib's threads run it side by side.

    A kernel may call kernels that its module imports by name. Constants that it reads must be defined
    in its own file, or the cache would miss a change to them.
    """
    options: dict[str, Any] = {"nogil": True, "fastmath": VECTORISE, "error_model": "numpy"}
    others = getattr(config, _LOCATORS)
    setattr(config, _LOCATORS, f"{__name__}.ContentLocator")
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:  # The user's cache folder is not writable: compile in every process.
        return cast(F, numba.njit(function, **options))
    finally:
        setattr(config, _LOCATORS, others)
