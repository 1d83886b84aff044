"""The watch stage: a digest of a folder of the user's own files, on which a study's first stages depend."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.output import read_json, write_text

WATCHED = Path("watched.json")
NO_FOLDER = "stages/watch.py"  # What the stage of a study without files of its own depends on.


def digest_path(study: str, number: int) -> Path:
    return Path("data/watch", study, str(number))


def digest_of(folder: str) -> str:
    """Of the names and contents of all its files, but for hidden ones."""
    if not Path(folder).exists():
        raise InputError(f"params.yaml watches the folder {folder}, which does not exist.")
    digest = hashlib.sha256()
    for path in filter(Path.is_file, sorted(Path(folder).rglob("[!.]*"))):
        with path.open("rb") as file:
            digest.update(ascii(path.as_posix()).encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def watch(name: str) -> None:
    """`name` is an entry of watched.json."""
    if entry := read_json(WATCHED)["watched"].get(name):
        write_text(digest_path(entry["study"], entry["number"]), digest_of(entry["folder"]))


@contextmanager
def files_unchanged(study: str, folders: list[str], as_watched: bool) -> Iterator[list[str]]:
    """Yields the folders' digests. Fails if they change, or with `as_watched` if the watch stage saw others."""
    before = seen = list(map(digest_of, folders))
    yield before
    if as_watched:
        seen = [digest_path(study, number).read_text("utf-8") for number in range(len(folders))]
    if not before == seen == list(map(digest_of, folders)):
        raise InputError(f"A file in {' or '.join(folders)} changed while the pipeline ran. Run it again.")
