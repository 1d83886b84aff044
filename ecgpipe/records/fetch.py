"""Download files of a PhysioNet database into a cache, and verify them.

A file gets its name in the cache only once it is whole and matches its checksum, by one atomic rename. So
a run can be killed at any moment, and several runs can share the cache without locks.
"""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from ecgpipe.errors import InputError
from ecgpipe.records.mirrors import Faulty, Mirror, Unavailable, Unreachable

PARALLEL_DOWNLOADS = 8
MAX_LIST_BYTES = 500 * 10**6
_LIST = "SHA256SUMS.txt"
# These are older than PhysioNet's lists of SHA-256 sums, and have MD5 sums for one folder.
_MD5_FOLDERS = {"challenge-2017": "training/"}
_MD5_LIST, _MD5_DIGITS = "MD5SUMS", 32
_LIST_LINE = re.compile(r"([0-9a-fA-F]{64}|[0-9a-fA-F]{32})[ \t]+\*?(?:\./)?(.+)")
_ABANDONED_AFTER_S = 3600


def cache_folder() -> Path:
    chosen = os.environ.get("ECGPIPE_CACHE", "").strip()
    return Path(chosen).expanduser().resolve() if chosen else user_cache_path("ecgpipe") / "downloads"


def _stays_inside(path: str) -> bool:
    """Whether `path` leads down from a folder on every system. Windows drops dots and spaces at the end."""
    return not re.search(r"[\\:\x00-\x1f]", path) and all(part.strip(". ") for part in path.split("/"))


def _checksum(path: Path, like: str = "") -> str | None:
    """The file's checksum, of the same kind as `like`. None if there is no such file."""
    digest = hashlib.new("md5" if len(like) == _MD5_DIGITS else "sha256", usedforsecurity=False)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest()
    except OSError:
        return None


def _is_intact(path: Path, checksum: str | None) -> bool:
    """A file with no published checksum only has to be there."""
    return path.is_file() if checksum is None else _checksum(path, checksum) == checksum


def _parse_list(data: bytes) -> dict[str, str]:
    lines = [_LIST_LINE.fullmatch(line) for line in data.decode("utf-8-sig", "replace").splitlines() if line]
    if not lines or not all(lines):
        raise Faulty("it is not a list of checksums")
    return {line[2]: line[1].lower() for line in lines if line and _stays_inside(line[2])}


class Database:
    """One version of an open PhysioNet database, such as Database("mitdb", "1.0.0")."""

    def __init__(self, name: str, version: str) -> None:
        if not all(re.fullmatch(r"[A-Za-z0-9][\w.-]*", part) for part in (name, version)):
            raise InputError(
                f"'{name}' '{version}' is no PhysioNet name and version, such as 'mitdb' '1.0.0'."
            )
        self.name, self.version = name, version
        self._cache = cache_folder()
        self.folder = self._cache / name / version
        self._checksums: dict[str, str] | None = None
        self._mirror = Mirror()

    def files(self) -> list[str]:
        """The paths that the source offers, in the order of its checksum list."""
        return list(self._listed())

    def offers(self, path: str) -> bool:
        """Whether the file can be asked for. A list of MD5 sums covers only a part of its database."""
        listed = self._listed()
        is_partial = len(next(iter(listed.values()), "")) == _MD5_DIGITS
        return path in listed or (is_partial and _stays_inside(path))

    def fetch(self, paths: Iterable[str], on_progress: Callable[[int, int], None] | None = None) -> Path:
        """Make sure that `paths` are in the cache and intact, and return the database's folder there."""
        wanted = list(dict.fromkeys(paths))
        listed = self._listed()
        if missing := [path for path in wanted if not self.offers(path)]:
            more = f" and {len(missing) - 5:,} more" if len(missing) > 5 else ""
            hint = "" if self._mirror.is_physionet else " ECGPIPE_MIRROR may hold only a part of it."
            raise InputError(
                f"{self.name} {self.version} at {self._mirror.name} lacks "
                f"{', '.join(missing[:5])}{more}.{hint}"
            )
        self._sweep()
        report = on_progress or (lambda done, total: None)
        report(0, len(wanted))
        absent: list[str] = []
        for checked, path in enumerate(wanted, 1):
            if _is_intact(self.folder / path, listed.get(path)):
                report(checked - len(absent), len(wanted))
            else:
                absent.append(path)
        self._mirror.cancelled.clear()
        pool = ThreadPoolExecutor(2 if self._mirror.is_folder else PARALLEL_DOWNLOADS)
        try:
            jobs = [pool.submit(self._download, path, listed.get(path)) for path in absent]
            for done, job in enumerate(as_completed(jobs), len(wanted) - len(absent) + 1):
                job.result()
                report(done, len(wanted))
        finally:
            self._mirror.cancelled.set()
            pool.shutdown(cancel_futures=True)
        return self.folder

    def _listed(self) -> dict[str, str]:
        if self._checksums is None:
            self._checksums = self._load_list()
        return self._checksums

    def _load_list(self) -> dict[str, str]:
        """A published version never changes. A mirror may have grown, so it is asked first."""
        # Each source has its own copy, so that a partial mirror's list hides nothing of another source.
        key = hashlib.sha256(self._mirror.name.encode()).hexdigest()[:16]
        copy = self._cache / ".checksums" / f"{self.name}-{self.version}-{key}.txt"
        kept = b""
        with suppress(OSError):
            seal, _, body = copy.read_bytes().partition(b"\n")
            kept = body if hashlib.sha256(body).hexdigest().encode() == seal else b""
        if kept and self._mirror.is_physionet:
            return _parse_list(kept)

        try:
            checksums = self._get_checksums()
        except Unreachable:
            if not kept:
                raise
            return _parse_list(kept)
        data = "".join(f"{checksum} {path}\n" for path, checksum in checksums.items()).encode()
        if data != kept:
            with self._staged(copy) as temporary:
                temporary.write_bytes(hashlib.sha256(data).hexdigest().encode() + b"\n" + data)
        return checksums

    def _get_checksums(self) -> dict[str, str]:
        def receive(blocks: Iterator[bytes]) -> dict[str, str]:
            data = bytearray()
            for block in blocks:
                data += block
                if len(data) > MAX_LIST_BYTES:
                    raise InputError(f"{_LIST} at {self._mirror.name} is over {MAX_LIST_BYTES:,} bytes long.")
            return _parse_list(bytes(data))

        try:
            return self._mirror.get(f"{self.name}/{self.version}/{_LIST}", receive)
        except Unavailable:
            if self.name not in _MD5_FOLDERS:
                raise
        folder = _MD5_FOLDERS[self.name]
        listed = self._mirror.get(f"{self.name}/{self.version}/{folder}{_MD5_LIST}", receive)
        return {folder + path: checksum for path, checksum in listed.items()}

    def _download(self, path: str, checksum: str | None) -> None:
        target = self.folder / path
        if _is_intact(target, checksum):  # Another run got there first.
            return
        with suppress(OSError):
            target.unlink()

        def receive(blocks: Iterator[bytes]) -> None:
            with self._staged(target) as temporary:
                with temporary.open("wb") as file:
                    file.writelines(blocks)
                if not _is_intact(temporary, checksum):
                    raise Faulty("it does not match its checksum")

        self._mirror.get(f"{self.name}/{self.version}/{path}", receive)

    @contextmanager
    def _staged(self, target: Path) -> Iterator[Path]:
        """A file to write, which becomes `target` if the block succeeds and is removed if not."""
        temporary = self._cache / ".partial" / uuid.uuid4().hex
        try:
            temporary.parent.mkdir(parents=True, exist_ok=True)
            yield temporary
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                temporary.replace(target)
            except PermissionError:  # Windows cannot replace a file that another run is reading.
                if _checksum(target) != _checksum(temporary):
                    raise
        except OSError as error:
            raise InputError(
                f"Cannot write to the download cache {self._cache}: {error.strerror}. Make room there, or "
                "set ECGPIPE_CACHE to another folder, and run again."
            ) from None
        finally:
            with suppress(OSError):
                temporary.unlink()

    def _sweep(self) -> None:
        """Remove what killed runs left half written."""
        for leftover in (self._cache / ".partial").glob("*"):
            with suppress(OSError):
                if time.time() - leftover.stat().st_mtime > _ABANDONED_AFTER_S:
                    leftover.unlink()
