import errno
import hashlib
import os
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest

from ecgpipe.errors import InputError
from ecgpipe.records import fetch as fetch_module
from ecgpipe.records import mirrors
from ecgpipe.records.fetch import Database

FILES = {"a.dat": bytes(range(256)) * 4000, "sub/b c#.hea": b"header", "c.atr": b"", "unused": b"x"}
WANTED = list(FILES)[:3]
LIST = "SHA256SUMS.txt"


def make_mirror(root, files):
    lines = [f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in files.items()]
    for name, data in (files | {LIST: "".join(lines).encode()}).items():
        (root / "db/1.0" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "db/1.0" / name).write_bytes(data)
    return root


class Handler(BaseHTTPRequestHandler):
    """Serves the mirror, after acting out the faults that are queued for a file."""

    def do_GET(self):
        name = unquote(self.path).partition("/db/1.0/")[2]
        self.server.asked.append(name)
        fault = self.server.faults[name].pop(0) if self.server.faults[name] else None
        file = self.server.root / unquote(self.path).removeprefix("/moved").lstrip("/")
        if fault == "hang up":
            return
        if fault == "silence":
            self.server.finished.wait(5)
            return
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            self.end_headers()
            return
        if fault in ("redirect", "busy") or not file.is_file():
            self.send_response({"redirect": 302, "busy": 503}.get(fault, 404))
            self.send_header("Location", f"/moved{self.path}")
            self.end_headers()
            return
        data = file.read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        half = data[: len(data) // 2]
        self.wfile.write({"drop": half, "stall": half, "corrupt": b"<" + data[1:]}.get(fault, data))
        if fault == "stall":
            self.server.stalled.set()
            self.server.finished.wait(5)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ECGPIPE_CACHE", str(tmp_path / "my cache é"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(mirrors, "PAUSES_S", (0,) * 5)
    monkeypatch.setattr(mirrors, "PHYSIONET", ())
    return tmp_path / "my cache é"


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.url = (
            make_mirror(tmp_path / "mirror", FILES),
            f"http://127.0.0.1:{server.server_port}",
        )
        server.asked, server.faults = [], defaultdict(list)
        server.stalled, server.finished = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ECGPIPE_MIRROR", server.url + "/")
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def dead_url():
    """A loopback port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def fetch(paths=WANTED, **options):
    return Database("db", "1.0").fetch(paths, **options)


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def assert_complete(folder):
    assert contents(folder) == {name: FILES[name] for name in WANTED}


@pytest.mark.parametrize("kind", ["url", "folder", "file url"])
def test_only_the_wanted_files_arrive(server, monkeypatch, kind):
    monkeypatch.setenv(
        "ECGPIPE_MIRROR", {"url": server.url, "folder": str(server.root)}.get(kind, server.root.as_uri())
    )
    progress = []
    assert Database("db", "1.0").files() == list(FILES)
    assert_complete(fetch(WANTED * 2, on_progress=lambda *counts: progress.append(counts)))
    assert progress == [(done, 3) for done in range(4)]


@pytest.mark.parametrize("fault", ["drop", "stall", "silence", "hang up", "redirect", "corrupt", "busy"])
def test_passing_faults_are_retried(server, cache, monkeypatch, fault):
    if fault in ("stall", "silence"):
        monkeypatch.setattr(mirrors, "READ_TIMEOUT_S", 0.3)
    server.faults.update({"a.dat": [fault], LIST: [fault] * (1 if fault == "redirect" else 2)})
    assert_complete(fetch())
    assert not server.faults["a.dat"] and not contents(cache / ".partial")


def test_a_refusal_is_no_missing_file(server, monkeypatch):
    server.faults["a.dat"] = [(403, "")]
    with pytest.raises(InputError, match=r"refuses access to db/1\.0/a\.dat \(status 403\).*login"):
        fetch()
    assert server.asked.count("a.dat") == 1

    bucket = f"{server.url}/moved"
    monkeypatch.delenv("ECGPIPE_MIRROR")
    monkeypatch.setattr(mirrors, "_BUCKET", bucket)
    monkeypatch.setattr(mirrors, "PHYSIONET", (bucket, server.url))
    for statuses, cause in [((403, 404), "does not have"), ((403, 403), "refuses"), ((404, 401), "refuses")]:
        server.faults[LIST] = [(status, "") for status in statuses]
        with pytest.raises(InputError, match=cause):
            fetch()


@pytest.mark.parametrize(("asked", "expected"), [("100", [100]), ("in 100 s", [100]), ("soon", [])])
def test_the_wait_that_a_busy_server_asks_for_is_kept(server, monkeypatch, asked, expected):
    database, waits = Database("db", "1.0"), []
    monkeypatch.setattr(database._mirror.cancelled, "wait", waits.append)
    server.faults[LIST] = [(429, formatdate(time.time() + 100, usegmt=True) if "in" in asked else asked)]
    assert database.files() == list(FILES)
    assert [wait for wait in waits if wait] == pytest.approx(expected, rel=0.5)


def test_a_long_wait_is_left_to_the_user(server):
    server.faults[LIST] = [(503, "3600")]
    with pytest.raises(InputError, match=r"a wait of 60 minutes\. Run again"):
        fetch()
    assert server.asked == [LIST]


def test_a_database_with_only_md5_sums_for_one_folder(server, monkeypatch):
    monkeypatch.setattr(fetch_module, "_MD5_FOLDERS", {"db": "sub/"})
    (server.root / "db/1.0" / LIST).unlink()
    (server.root / "db/1.0/sub/MD5SUMS").write_text(f"{hashlib.md5(b'header').hexdigest()}  ./b c#.hea\n")
    server.faults.update({"sub/b c#.hea": ["corrupt"], "a.dat": ["drop"]})
    assert_complete(fetch())
    for path, cause in (("absent", "does not have"), ("../out", "lacks")):
        with pytest.raises(InputError, match=cause):
            fetch([path])
    server.shutdown()
    server.server_close()
    assert_complete(fetch())


def test_a_corrupt_file_is_never_kept_and_the_next_run_carries_on(server, cache):
    fetch(WANTED[1:])
    server.faults["a.dat"] = ["corrupt"] * 5
    with pytest.raises(InputError, match=r"a\.dat .* does not match its checksum"):
        fetch()
    assert "a.dat" not in contents(cache / "db/1.0") and not contents(cache / ".partial")
    server.asked.clear()
    assert_complete(fetch())
    assert server.asked == [LIST, "a.dat"]


def test_damaged_cache_files_are_replaced(server, cache, monkeypatch):
    monkeypatch.delenv("ECGPIPE_MIRROR")
    monkeypatch.setattr(mirrors, "PHYSIONET", (server.url,))
    fetch()
    for file in (cache / "db/1.0/a.dat", *(cache / ".checksums").iterdir()):
        file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:2]))
    assert_complete(fetch())


def test_a_killed_run_leaves_nothing_that_the_next_one_trusts(server, cache):
    server.faults["a.dat"] = ["stall"]
    code = "from ecgpipe.records.fetch import Database; Database('db', '1.0').fetch(['a.dat'])"
    with subprocess.Popen([sys.executable, "-c", code]) as run:
        assert server.stalled.wait(30)
        run.kill()
    (leftover,) = (cache / ".partial").iterdir()
    assert not (cache / "db/1.0/a.dat").exists()
    os.utime(leftover, (0, 0))
    assert_complete(fetch())
    assert not leftover.exists()


def test_a_full_disk(server, cache, monkeypatch):
    real_open = Path.open

    def open_on_full_disk(path, mode="r", *args, **options):
        if "w" in mode:
            with real_open(path, "wb") as file:
                file.write(b"part")
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *args, **options)

    Database("db", "1.0").files()
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"No space left.*ECGPIPE_CACHE"):
        patch.setattr(Path, "open", open_on_full_disk)
        fetch()
    assert not contents(cache / "db") and not contents(cache / ".partial")
    assert_complete(fetch())


def test_runs_share_a_cache(server):
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: contents(fetch()), range(4)):
            assert found == {name: FILES[name] for name in WANTED}


def test_a_warm_cache_works_offline(server):
    fetch()
    server.shutdown()
    server.server_close()
    assert_complete(fetch())
    with pytest.raises(InputError, match="Cannot reach"):
        fetch(["unused"])


def test_a_partial_mirror_hides_nothing_later(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ECGPIPE_MIRROR", str(make_mirror(tmp_path / "part", {"a.dat": b"a stand-in"})))
    fetch(["a.dat"])
    with pytest.raises(InputError, match=r"lacks sub/b c#\.hea, c\.atr.*ECGPIPE_MIRROR"):
        fetch()
    make_mirror(tmp_path / "part", {"a.dat": b"a stand-in", "c.atr": b""})
    assert Database("db", "1.0").files() == ["a.dat", "c.atr"]
    monkeypatch.delenv("ECGPIPE_MIRROR")
    monkeypatch.setattr(mirrors, "PHYSIONET", (server.url,))
    assert_complete(fetch())


def test_default_hosts_stand_in_for_each_other(server, dead_url, monkeypatch):
    monkeypatch.delenv("ECGPIPE_MIRROR")
    monkeypatch.setattr(mirrors, "PHYSIONET", (dead_url, f"{server.url}/without", server.url))
    assert_complete(fetch())
    server.asked.clear()
    fetch()
    assert not server.asked
    with pytest.raises(InputError, match="name and version"):
        monkeypatch.setattr(mirrors, "PHYSIONET", (server.url,))
        Database("db", "2.0").files()


def test_no_network_names_the_mirror_and_the_demo(dead_url, tmp_path, monkeypatch):
    monkeypatch.setattr(mirrors, "PHYSIONET", (dead_url,))
    for mirror in ("", str(tmp_path / "absent"), dead_url.replace("//", "//me:hidden@")):
        monkeypatch.setenv("ECGPIPE_MIRROR", mirror)
        with pytest.raises(InputError, match=r"Cannot reach .*ECGPIPE_MIRROR.*make demo") as caught:
            fetch()
        assert "hidden" not in str(caught.value)


def test_no_listed_path_leaves_the_cache(server, tmp_path):
    outside = ["../../../out", str(tmp_path / "out"), "sub/../../x", "..\\x", "C:x", ".. /x"]
    with (server.root / "db/1.0" / LIST).open("a") as file:
        file.writelines(f"{hashlib.sha256(b'x').hexdigest()} {name}\n" for name in outside)
    assert Database("db", "1.0").files() == list(FILES)
    for name in outside:
        with pytest.raises(InputError, match="lacks"):
            fetch([name])
    with pytest.raises(InputError, match="no PhysioNet name"):
        Database("..", "1.0")
