import pytest

from graphs.support import progress


@pytest.fixture
def notes():
    """The notes that the code under test gives the user."""
    heard = []
    listener = progress.Listener()
    listener.note = heard.append
    with progress.listening(listener):
        yield heard


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
