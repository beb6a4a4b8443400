import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from graphs.support.downloads import download
from graphs.support.errors import UserError

CONTENT = b"text,label\na,b\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:4], "/other": CONTENT.upper()}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = 0, f"http://127.0.0.1:{server.server_port}"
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
