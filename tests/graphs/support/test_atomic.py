import os
from pathlib import Path

import pytest

from graphs.support.atomic import atomic_path, refuse_overwriting
from graphs.support.errors import UserError


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "out.txt") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_replaces_a_folder(tmp_path):
    for name in ["first", "second"]:
        with atomic_path(tmp_path / "model") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "second"]


def test_what_is_replaced_passes_on_its_mode(tmp_path):
    modes = {"out.csv": 0o600, "model": 0o700, "model/part": 0o750, "model/part/a": 0o640}

    def write():
        with atomic_path(tmp_path / "out.csv") as file, atomic_path(tmp_path / "model") as folder:
            (folder / "part").mkdir(parents=True)
            file.touch(), (folder / "part/a").touch()

    write()
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    write()
    assert {name: (tmp_path / name).stat().st_mode & 0o777 for name in modes} == modes


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data/in.csv", "model/model.json"):
        Path(name).parent.mkdir()
        Path(name).touch()
    Path("soft.csv").symlink_to("data/in.csv")
    Path("hard.csv").hardlink_to("data/in.csv")
    Path("latest").symlink_to("model")
    Path("model/linked.json").symlink_to(tmp_path / "blob")
    return ["data/in.csv", Path("model"), None, "a-name/on-the-hub"]


@pytest.mark.parametrize(
    ("output", "problem"),
    [
        ("data/../data/in.csv", "is the input"),
        ("soft.csv", "is the input"),
        ("hard.csv", "is the input"),
        ("latest", "is the input"),
        ("data", "holds the input"),
        (".", "holds the input"),
        ("model/model.json", "inside the input"),
        ("model/linked.json", "inside the input"),
        ("latest/new/out.csv", "inside the input"),
    ],
)
def test_an_output_that_would_change_an_input_is_refused(inputs, output, problem):
    with pytest.raises(UserError, match=problem):
        refuse_overwriting(["fine.csv", output], inputs)


def test_an_output_may_lie_beside_the_inputs(inputs):
    refuse_overwriting(["data/out.csv", "model-2", "model/../out.csv", None], inputs)


def test_files_and_folders_are_replaced_under_windows_rules(tmp_path, windows_rules):
    for _ in range(2):
        with atomic_path(tmp_path / "out") as file, atomic_path(tmp_path / "model") as folder:
            file.touch(), folder.mkdir()
    assert {path.name for path in tmp_path.iterdir()} == {"out", "model"} and not windows_rules


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError, match="pipe"), atomic_path(tmp_path / "pipe") as draft:
        draft.touch()
