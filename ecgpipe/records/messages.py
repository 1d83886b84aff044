"""Give every reader's errors one form: the file's path, then the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecgpipe.errors import InputError


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put `path` before the message of an InputError, and turn a failure to open or read into one."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        name = Path(error.filename).name if error.filename else "The file"
        cause = (
            "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
        )
        raise InputError(f"{path}: {name} {cause}.") from None
