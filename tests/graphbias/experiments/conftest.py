import pytest

import graphbias
from graphs.support import progress


@pytest.fixture(scope="session")
def recipe(tmp_path_factory, files):
    """A recipe on the posts: one pair of targets, and one seed."""
    path = tmp_path_factory.mktemp("recipe") / "small.toml"
    path.write_text(
        f"seeds = [0]\n[data]\npath = '{files / 'posts.csv'}'\n"
        "[protocol]\nname = 'pairs'\npairs = [['solar power', 'road tolls']]\n"
    )
    return path


@pytest.fixture
def run(recipe, tiny_words, tmp_path):
    def run(*changes, out="run", **options):
        return graphbias.run(recipe, [*tiny_words, *changes], out=tmp_path / out, **options)

    return run


@pytest.fixture
def notes(monkeypatch):
    """All that the library says during the test."""
    said = []
    monkeypatch.setattr(progress, "note", said.append)
    return said


@pytest.fixture(scope="session")
def predictions():
    """Gives a run's predictions, in the order of its cells."""
    return lambda result: [cell.predictions() for cell in result.cells]
