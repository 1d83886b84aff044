"""Give every reader's errors one form: the file's path, then the cause."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecgpipe.errors import InputError


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put `path` before the message of an InputError, and make one of a failure to read or to find memory."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise InputError(
            f"{path}: There is not enough memory for it. Choose one lead with --lead, or split it."
        ) from None
    except OSError as error:
        name = Path(error.filename).name if error.filename else "The file"
        cause = (
            "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
        )
        raise InputError(f"{path}: {name} {cause}.") from None


@contextmanager
def failing_as(message: str) -> Iterator[list[warnings.WarningMessage]]:
    """Call a library whose errors and warnings can quote a patient's details, so that none is shown.

    Yields the warnings as they come.
    """
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield caught
    except (InputError, FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise InputError(message) from None
