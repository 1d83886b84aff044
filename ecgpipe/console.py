"""What every command shares: progress, one-line errors, and the number of cores it may use."""

import atexit
import gc
import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, ParamSpec

import typer

from ecgpipe.errors import InputError

P = ParamSpec("P")
_QUIET_S = 3.0

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="A block under `studies` in params.yaml.")]
Jobs = Annotated[
    int,
    typer.Option(
        "--jobs", "-j", envvar="ECGPIPE_JOBS", min=0, help="Cores to use; 0 is all. No result depends on it."
    ),
]


def collect_garbage_rarely() -> None:
    """A short command otherwise spends a third of its time searching its imports for garbage."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def new_app(help: str | None = None) -> typer.Typer:
    # Redirected output on Windows is in a code page, which cannot hold every file's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return typer.Typer(help=help, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return "There is not enough memory." if isinstance(error, MemoryError) else str(error)


def plain_errors(command: Callable[P, None]) -> Callable[P, None]:
    """What the user can mend is told in a sentence, with no traceback."""

    @wraps(command)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except (InputError, OSError, MemoryError) as error:
            typer.echo(f"Error: {describe(error)}", err=True)
            raise typer.Exit(1) from None

    return guarded


def run(command: Callable[..., None]) -> None:
    app = new_app()
    app.command()(plain_errors(command))
    app()


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `show(done, total)`: a bar on a terminal, and elsewhere a line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _QUIET_S:
            last = time.monotonic()
            typer.echo(f"{label}: {done:,} of {total:,}", err=True)

    yield show
