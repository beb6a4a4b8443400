"""Timing whole processes, each with an empty cache of computed values."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import pandas as pd

from graphbias.evaluation.metrics import LabelSpace
from graphbias.evaluation.scoring import score_predictions
from graphs.support.cache import cache_folder

GRAPHBIAS = ("-m", "graphbias")
_SHRINK = """import sys, transformers as t
name, folder, head = sys.argv[1:]
t.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
small = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=2)
config = t.AutoConfig.from_pretrained(name)
config.update(small)
t.set_seed(0)
getattr(t, f"AutoModel{head}").from_config(config).save_pretrained(folder)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def timed(*arguments: object, exit_code: int = 0) -> Timing:
    """Run Python with these arguments. Downloads are kept, so they are never part of a time."""
    with TemporaryDirectory() as cache, TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        for kept in filter(Path.is_dir, cache_folder().iterdir()):
            Path(cache, kept.name).symlink_to(kept)
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"GRAPHBIAS_CACHE": cache},
            stdout=out,
            stderr=err,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode != exit_code:
            raise RuntimeError(f"{arguments} failed:\n{err.read()[-3000:]}")
        unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
        return Timing(seconds, usage.ru_maxrss / unit, out.read())


def download() -> None:
    """Fetch the parser and the encoders, in a process of its own so that this one stays small."""
    code = (
        "from graphbias import StanceClassifier as S, TextClassifier as T\n"
        "for model in S(), T(): model.prepare({'text': ['Ready.'], 'target': ['it']})"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def shrunk(name: str, folder: Path, head: str = "") -> Path:
    """A model of this shape with two narrow, random layers, which leaves our own costs in view."""
    timed("-c", _SHRINK, name, folder, head)
    return folder


def row(job: str, ours: Timing, peer: Timing, quality: str = "") -> str:
    times = [f"{t.seconds:.{3 if t.seconds < 1 else 1}f} s" for t in (ours, peer)]
    memory = f"{ours.gigabytes:.2f} / {peer.gigabytes:.2f} GB"
    return (
        f"| {' | '.join([job, *times, f'{peer.seconds / ours.seconds:.1f}×', memory, quality])} |"
    )


def score(path: Path, metric: str) -> float:
    """A metric of a file with the columns ``label`` and ``prediction``."""
    table = pd.read_csv(path, dtype=str, na_filter=False)[["label", "prediction"]]
    return score_predictions(table, LabelSpace.of(table["label"].tolist()))[metric]


def saved(rows: pd.DataFrame, path: Path) -> Path:
    rows.to_csv(path, index=False)
    return path
