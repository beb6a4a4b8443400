import errno
import hashlib
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from graphs.cache_parts import cache_sizes, clear_cache
from graphs.support.cache import Cache
from graphs.support.downloads import computed_once, download
from graphs.support.errors import UserError

CONTENT = b"text,label\na,b\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.server.together.wait()
        status, wait = self.server.refusals.pop(0) if self.server.refusals else (200, None)
        self.send_response(404 if self.path == "/gone" else status)
        if wait:
            self.send_header("Retry-After", wait)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:4], "/other": CONTENT.upper()}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        server.together, server.refusals = threading.Barrier(1), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_in_silence_and_again_when_damaged(server, empty_cache, capfd):
    path = download("set/a.csv", server.url, SHA256)
    assert path == download("set/a.csv", server.url, SHA256) == empty_cache / "downloads/set/a.csv"
    assert server.requests == 1
    path.write_bytes(b"damaged")
    assert download("set/a.csv", server.url, SHA256).read_bytes() == CONTENT
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("page", "cause"),
    [("gone", "answered 404"), ("other", "checksum"), ("cut", "connection failed")],
)
def test_a_failure_keeps_nothing_and_says_where_to_put_the_file(server, empty_cache, page, cause):
    with pytest.raises(UserError, match=cause) as error:
        download("a.csv", f"{server.url}/{page}", SHA256)
    assert f"{server.url}/{page} and save it as {empty_cache}" in str(error.value)
    assert not list((empty_cache / "downloads").iterdir())


def test_with_no_network_a_warm_cache_works_and_a_cold_one_names_the_file(server, empty_cache):
    path = download("a.csv", server.url, SHA256)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert download("a.csv", url, SHA256) == path
        with pytest.raises(UserError, match=r"b\.csv is missing .* the connection failed"):
            download("b.csv", url, SHA256)


def test_a_cache_that_cannot_be_written_does_not_stop_a_download(server, empty_cache):
    empty_cache.touch()
    for _ in range(2):
        assert download("spare.csv", server.url, SHA256).read_bytes() == CONTENT
    assert server.requests == 1


def test_two_processes_fetch_one_file_at_once_and_keep_it_while_they_run(server, empty_cache):
    server.together = threading.Barrier(2, timeout=30)
    code = (
        "from graphs.support.downloads import download;"
        f"path = download('a.csv', '{server.url}', '{SHA256}'); print(flush=True);"
        f"input(); assert path.read_bytes() == {CONTENT}"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    kept = clear_cache()
    for process in processes:
        process.communicate(b"\n")
    assert [process.returncode for process in processes] == [0, 0]
    assert kept == [empty_cache / "downloads/a.csv"]
    assert not clear_cache() and not list((empty_cache / "downloads").iterdir())


def test_clearing_removes_all_that_is_ours_and_nothing_else(server, empty_cache):
    theirs = ["notes.txt", "downloads/set/mine.csv", "downloads/.partial-x/a", "pipelines/a-1.0/b"]
    theirs += ["checkpoints/model.safetensors"]
    ours = ["pipelines/en_core_web_sm-3.8.0/config.cfg", f"checkpoints/{'a' * 32}.safetensors"]
    for name in theirs + ours:
        (empty_cache / name).parent.mkdir(parents=True, exist_ok=True)
        (empty_cache / name).write_text("12345")
    download("set/a.csv", server.url, SHA256)
    Cache().put_many({"a": bytes(100_000)})
    values, *others = cache_sizes().values()
    assert values > 100_000 and others == [len(CONTENT), 5, 0, 5, 0, 0]
    assert not clear_cache()
    left = {path for path in empty_cache.rglob("*") if path.is_file() and path.stat().st_size}
    assert left == {empty_cache / name for name in theirs}
    Cache().put_many({"b": b"two"})
    assert Cache().get_many(["a", "b"]) == {"b": b"two"}


def test_a_busy_server_is_asked_again_but_not_for_ever(server, empty_cache, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    server.refusals = [(429, "7"), (503, None), (429, "86400")]
    assert download("a.csv", server.url, SHA256).read_bytes() == CONTENT
    assert waits == [7, 2, 60]
    server.refusals = [(502, None)] * 9
    with pytest.raises(UserError, match="answered 502"):
        download("b.csv", server.url, SHA256)
    with pytest.raises(UserError, match="answered 404"):
        download("b.csv", f"{server.url}/gone", SHA256)
    assert server.requests == 4 + 5 + 1


def test_a_file_is_fetched_mended_and_cleared_under_windows_rules(
    server, empty_cache, windows_rules
):
    download("a.csv", server.url, SHA256).write_bytes(b"damaged")
    path = download("a.csv", server.url, SHA256)
    assert path.read_bytes() == CONTENT and path.parent == empty_cache / "downloads"
    assert not clear_cache() and not list(path.parent.iterdir()) and not windows_rules


def test_clearing_keeps_a_file_that_windows_will_not_delete(server, empty_cache, windows_rules):
    path = download("a.csv", server.url, SHA256)
    with path.open():
        assert clear_cache() == windows_rules == [path]


def test_a_computed_file_is_made_once_and_again_when_damaged(empty_cache):
    place, made = Path("vectors", f"{'a' * 24}.bin"), []

    def write(path):
        made.append(path)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(CONTENT)

    assert computed_once(place, write) == computed_once(place, write) == empty_cache / place
    (empty_cache / place).write_bytes(CONTENT.upper())
    assert computed_once(place, write).read_bytes() == CONTENT and len(made) == 2
    assert not clear_cache() and not list((empty_cache / "vectors").iterdir())


def test_a_full_cache_does_not_stop_a_computed_file(empty_cache):
    def write(path):
        try:
            if empty_cache in path.parents:
                raise OSError(errno.ENOSPC, "No space left on device")
        except OSError:
            raise UserError(f"{path} can't be written.") from None
        path.write_bytes(CONTENT)

    assert computed_once(Path("computed.bin"), write).read_bytes() == CONTENT
