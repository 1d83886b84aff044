"""Where PhysioNet's files come from: its own hosts, or the folder or URL in ECGPIPE_MIRROR."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlsplit

from ecgpipe.errors import InputError

PHYSIONET = ("https://physionet-open.s3.amazonaws.com", "https://physionet.org/files")
CONNECT_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 20.0
PAUSES_S = (0.0, 0.5, 1.0, 2.0, 4.0)
"""The wait before each round of attempts."""
_BLOCK_BYTES = 1 << 18

T = TypeVar("T")


class Unreachable(InputError):
    """No host answered at all, or the mirror's folder is not there."""


class Faulty(Exception):
    """One attempt failed, and another may succeed."""


class _Silent(Faulty):
    """No connection was made."""


class _Absent(Faulty):
    """The host does not have the file, so asking it again is pointless."""


class Source:
    """Hosts, or one folder, laid out as <database>/<version>/<path>."""

    def __init__(self) -> None:
        mirror = os.environ.get("ECGPIPE_MIRROR", "").strip()
        self.is_physionet = not mirror
        if mirror.lower().startswith("file:"):
            from urllib.request import url2pathname

            mirror = url2pathname(urlsplit(mirror).path)
        self.is_folder = bool(mirror) and not re.match(r"https?://", mirror, re.IGNORECASE)
        if self.is_folder:
            if "://" in mirror:
                raise InputError(
                    "ECGPIPE_MIRROR must be a folder, or a URL that starts with http:// or https://."
                )
            self.hosts = [str(Path(mirror).expanduser().resolve())]
        else:
            self.hosts = [mirror.rstrip("/")] if mirror else list(PHYSIONET)
        self.name = re.sub(r"://[^/]*@", "://", self.hosts[0]) if mirror else "PhysioNet"
        self.cancelled = threading.Event()
        self._has_answered = False
        self._local = threading.local()

    def get(self, path: str, consume: Callable[[Iterator[bytes]], T]) -> T:
        """Hand the file's blocks to `consume`, again and from each host until it raises no Faulty."""
        hosts = list(self.hosts)
        fault: Faulty = _Silent("cancelled")
        for round_, pause in enumerate(PAUSES_S[:1] if self.is_folder else PAUSES_S):
            if not hosts or self.cancelled.wait(pause):
                break
            faults = []
            for host in list(hosts):
                try:
                    result = consume(
                        self._from_folder(host, path) if self.is_folder else self._from_url(host, path)
                    )
                except Faulty as error:
                    faults.append(error)
                    if isinstance(error, _Absent):
                        hosts.remove(host)
                else:
                    self.hosts = sorted(self.hosts, key=lambda other: other != host)
                    return result
            fault = min(faults, key=lambda error: isinstance(error, _Absent))
            if not self._has_answered and (round_ > 0 or "timed out" in str(fault)):
                break
        if isinstance(fault, _Silent):
            raise Unreachable(
                f"Cannot reach {self.name}: {fault}. Check the network, or set ECGPIPE_MIRROR to a folder or "
                "URL that holds a copy of PhysioNet's files. "
                "`make demo` needs no network: its data is simulated."
            )
        if isinstance(fault, _Absent):
            fix = "only open databases can be downloaded" if self.is_physionet else "check ECGPIPE_MIRROR"
            raise InputError(
                f"{self.name} does not have {path}. Check the database's name and version; {fix}."
            )
        raise InputError(
            f"Could not get {path} from {self.name}: {fault}. Run again to carry on, or set ECGPIPE_MIRROR "
            "to another copy."
        )

    def _from_folder(self, folder: str, path: str) -> Iterator[bytes]:
        try:
            with Path(folder, path).open("rb") as file:
                while block := file.read(_BLOCK_BYTES):
                    yield block
        except (FileNotFoundError, NotADirectoryError):
            raise _Absent() if Path(folder).is_dir() else _Silent("there is no such folder") from None
        except OSError as error:
            raise Faulty(error.strerror) from None

    def _from_url(self, host: str, path: str) -> Iterator[bytes]:
        import requests

        if not hasattr(self._local, "session"):  # One to a thread, to keep its connection open.
            self._local.session = requests.Session()
        timeout = (CONNECT_TIMEOUT_S, READ_TIMEOUT_S)
        answered = False
        try:
            with self._local.session.get(f"{host}/{quote(path)}", stream=True, timeout=timeout) as response:
                answered = self._has_answered = True
                if response.status_code in (401, 403, 404, 410):  # S3 says 403 for a file that it lacks.
                    raise _Absent()
                if response.status_code != 200:
                    raise Faulty(f"the server answered with status {response.status_code}")
                for block in response.iter_content(_BLOCK_BYTES):
                    if self.cancelled.is_set():
                        raise Faulty("cancelled")
                    yield block
        except requests.TooManyRedirects:
            raise Faulty("the server redirects in a loop") from None
        except requests.RequestException as error:
            if answered:
                raise Faulty("the transfer broke off or stalled") from None
            if isinstance(error, requests.ConnectTimeout):
                raise _Silent("the connection timed out") from None
            if isinstance(error, requests.exceptions.SSLError):
                raise _Silent("no trusted TLS connection could be made") from None
            # A host that takes the connection and then stalls or drops it is there, and worth more tries.
            self._has_answered |= isinstance(error, requests.ReadTimeout) or "Connection aborted" in str(
                error
            )
            raise _Silent("there was no answer") from None
