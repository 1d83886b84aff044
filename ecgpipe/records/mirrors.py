"""Where PhysioNet's files come from: its own hosts, or the folder or URL in ECGPIPE_MIRROR."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from ecgpipe.errors import InputError

_BUCKET = "https://physionet-open.s3.amazonaws.com"
PHYSIONET = (_BUCKET, "https://physionet.org/files")
CONNECT_TIMEOUT_S = 5.0
READ_TIMEOUT_S = 20.0
PAUSES_S = (0.0, 0.5, 1.0, 2.0, 4.0)
"""The wait before each round of attempts."""
LONGEST_WAIT_S = 120.0
"""A host that asks for a longer wait is not asked again in this run."""
_BLOCK_BYTES = 1 << 18

T = TypeVar("T")


class Unreachable(InputError):
    """No host answered at all, or the mirror's folder is not there."""


class Unavailable(InputError):
    """The hosts lack the file, or refuse to give it."""


class Faulty(Exception):
    """One attempt failed, and another may succeed."""


class _Silent(Faulty):
    """No connection was made."""


class _Final(Faulty):
    """Asking this host again is pointless."""


class _Absent(_Final):
    """The host does not have the file."""


class _Refused(_Final):
    """The host does not let us have the file."""


class Mirror:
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
        self._busy_until: dict[str, float] = {}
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
                    if isinstance(error, _Final):
                        hosts.remove(host)
                else:
                    self.hosts = sorted(self.hosts, key=lambda other: other != host)
                    return result
            fault = min(faults, key=lambda error: (isinstance(error, _Final), isinstance(error, _Absent)))
            if not self._has_answered and (round_ > 0 or "timed out" in str(fault)):
                break
        raise self._error(path, fault)

    def _error(self, path: str, fault: Faulty) -> InputError:
        if isinstance(fault, _Silent):
            return Unreachable(
                f"Cannot reach {self.name}: {fault}. Check the network, or set ECGPIPE_MIRROR to a folder or "
                "URL that holds a copy of PhysioNet's files. "
                "`make demo` needs no network: its data is simulated."
            )
        if isinstance(fault, _Absent):
            fix = "only open databases can be downloaded" if self.is_physionet else "check ECGPIPE_MIRROR"
            return Unavailable(
                f"{self.name} does not have {path}. Check the database's name and version; {fix}."
            )
        if isinstance(fault, _Refused):
            return Unavailable(
                f"{self.name} refuses access to {path} ({fault}). The database may need a login, or a firewall "
                "may block the site. Download it yourself, and set ECGPIPE_MIRROR to the copy."
            )
        return InputError(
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

    def _wait_for(self, host: str) -> None:
        """Every thread keeps to the wait that the host asked of any of them."""
        wait = self._busy_until.get(host, 0.0) - time.monotonic()
        if wait > LONGEST_WAIT_S:
            raise _Final(f"the server is busy, and asks for a wait of {wait / 60:,.0f} minutes")
        if wait > 0 and self.cancelled.wait(wait):
            raise Faulty("cancelled")

    def _check_status(self, host: str, response: Any) -> None:
        from urllib3.exceptions import InvalidHeader
        from urllib3.util import Retry

        status = response.status_code
        if status == HTTPStatus.OK:
            return
        # The bucket is open to all, and answers "forbidden" for a file that it lacks.
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE) or (host, status) == (
            _BUCKET,
            HTTPStatus.FORBIDDEN,
        ):
            raise _Absent()
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise _Refused(f"status {status}")
        with suppress(KeyError, InvalidHeader, OverflowError, ValueError):
            self._busy_until[host] = time.monotonic() + Retry().parse_retry_after(
                response.headers["Retry-After"]
            )
        raise Faulty(f"the server answered with status {status}")

    def _from_url(self, host: str, path: str) -> Iterator[bytes]:
        import requests

        if not hasattr(self._local, "session"):  # One to a thread, to keep its connection open.
            self._local.session = requests.Session()
        timeout = (CONNECT_TIMEOUT_S, READ_TIMEOUT_S)
        answered = False
        self._wait_for(host)
        try:
            with self._local.session.get(f"{host}/{quote(path)}", stream=True, timeout=timeout) as response:
                answered = self._has_answered = True
                self._check_status(host, response)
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
            if isinstance(error, requests.exceptions.ProxyError):
                raise _Silent("the proxy did not let the request through") from None
            if isinstance(error, requests.exceptions.SSLError):
                raise _Silent("no trusted TLS connection could be made") from None
            # A host that takes the connection and then stalls or drops it is there, and worth more tries.
            self._has_answered |= isinstance(error, requests.ReadTimeout) or "Connection aborted" in str(
                error
            )
            raise _Silent("there was no answer") from None
