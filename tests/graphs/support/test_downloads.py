import hashlib
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphs.cache_parts import cache_sizes, clear_cache
from graphs.support.cache import Cache
from graphs.support.downloads import download
from graphs.support.errors import UserError

CONTENT = b"text,label\na,b\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.server.together.wait()
        self.send_response(404 if self.path == "/gone" else 200)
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
        server.together = threading.Barrier(1)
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
