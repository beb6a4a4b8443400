"""Two gloo processes on loopback against one process."""

import io
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import graphbias
from graphbias.data.runs import Run


@pytest.fixture(scope="module")
def launched(tmp_path_factory, cli, files, recipe, tiny_words):
    """The folders that one process and two wrote with the same commands, and the two's output."""
    one, two = tmp_path_factory.mktemp("one"), tmp_path_factory.mktemp("two")
    exact = [*tiny_words, "dropout=0", "unseen_share=0", "--held-out=0"]
    news = files / "sentences.csv"
    (one / "row.csv").write_text("text\nThe budget starts in May.\n")

    def commands(out):
        grid = ["run", recipe, *tiny_words, "variants=adapted,probe", "seeds=[0, 1]"]
        return [
            ["train", "bias", news, *exact, "--out", out / "model"],
            ["predict", one / "model", one / "row.csv", "--out", out / "row.jsonl"],
            ["predict", one / "model", news],
            [*grid, "--out", out / "grid"],
            [*grid, "--out", out / "killed"],
        ]

    printed = [cli(*command).stdout for command in commands(one)[:-1]]
    (two / "commands.json").write_text(json.dumps(commands(two), default=str))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    ended = subprocess.run(
        [*launch, Path(__file__).with_name("ranks_driver.py"), two / "commands.json"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert "SIGKILL" in ended.stderr, ended.stderr
    return one, two, printed[2], ended.stdout, commands(two)[-1]


def check_same_cells(first, second):
    for one, other in zip(Run.open(first).cells, Run.open(second).cells, strict=True):
        assert one.folder.name == other.folder.name
        pd.testing.assert_frame_equal(one.predictions(), other.predictions(), atol=1e-5)
    assert (first / "results.csv").read_text() == (second / "results.csv").read_text()


def test_a_shared_training_equals_one_process(launched, sentences):
    one, two = (graphbias.load(folder / "model") for folder in launched[:2])
    pd.testing.assert_frame_equal(*(pd.DataFrame(m.history_) for m in (one, two)), rtol=1e-3)
    assert two.predict_proba(sentences) == pytest.approx(one.predict_proba(sentences), abs=1e-3)


def test_shared_predictions_equal_one_process_and_stand_alone_on_standard_output(launched):
    one, two, alone, shared, _ = launched
    expected = pd.read_csv(io.StringIO(alone))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(shared), nrows=240), expected, atol=1e-5)
    assert shared.count("doc_id,text") == 1
    # One row leaves a rank with nothing to do.
    rows = (pd.read_json(folder / "row.jsonl", lines=True) for folder in (one, two))
    pd.testing.assert_frame_equal(*rows, atol=1e-5)


def test_a_shared_grid_equals_one_process(launched):
    check_same_cells(launched[0] / "grid", launched[1] / "grid")


def test_a_killed_rank_loses_no_finished_work(launched, cli):
    one, two, *_, again = launched
    finished = {cell: cell.details() for cell in Run.open(two / "killed").cells if cell.finished}
    assert len(finished) == 2
    cli(*again)
    assert all(cell.details() == details for cell, details in finished.items())
    check_same_cells(one / "grid", two / "killed")
