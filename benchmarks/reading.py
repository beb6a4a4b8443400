"""Reading, checking and summarising two million rows, beside a bare `pandas.read_csv`."""

import subprocess
import sys
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import GRAPHBIAS, row, timed

ROWS, LABELLED, _PARTS = 2_000_000, 1_500, 20


def big_file(folder: Path, rows: int = ROWS) -> Path:
    """Posts of about 150 characters, some with quotes, accents or line breaks. Few have labels."""
    path, random, size = folder / "big.csv", np.random.default_rng(0), rows // _PARTS
    sample = pd.read_csv(str(resources.files("graphbias.data.benchmarks") / "quickstart.csv"))
    texts = sample["text"].astype(str)
    joints = pd.Series([" "] * 17 + ["\n", ' "Really?" ', " Café 🙂 "])
    days = pd.Series(pd.date_range("2022-01-01", "2024-12-31").strftime("%Y-%m-%d"))
    outlets = pd.Series([f"outlet {number}" for number in range(30)])
    labels = pd.Series(["favor", "against", "none"])

    def drawn(values: pd.Series) -> pd.Series:
        return values.take(random.integers(len(values), size=size)).reset_index(drop=True)

    with path.open("wb") as file:
        for part in range(_PARTS):
            numbers = pd.Series(random.integers(10**4, size=size)).astype(str)
            prediction = drawn(labels)
            truth = prediction.where(random.random(size) < 0.8, drawn(labels))
            columns = {
                "text": drawn(texts) + drawn(joints) + drawn(texts) + " #" + numbers,
                "date": drawn(days),
                "outlet": drawn(outlets),
                "label": truth.where(random.permutation(size) < LABELLED // _PARTS),
                "prediction": prediction,
            }
            pyarrow.csv.write_csv(
                pa.table(columns), file, pyarrow.csv.WriteOptions(include_header=part == 0)
            )
    return path


def reading(folder: Path) -> Iterator[str]:
    # In a process of its own, since a child's peak memory starts from its parent's.
    code = f"from benchmarks.reading import *; big_file(Path({str(folder)!r}))"
    subprocess.run([sys.executable, "-c", code], check=True)
    path = str(folder / "big.csv")
    peer = timed("-c", f"import pandas; pandas.read_csv({path!r})")
    ours = timed("-c", f"from graphbias.data.tables import read_table; read_table({path!r})")
    yield row("read 2,000,000 rows", ours, peer)
    yield row("check them", timed(*GRAPHBIAS, "check", path), peer)
    yield row("summarize them by month", timed(*GRAPHBIAS, "summarize", path, "--by", "date"), peer)
    corrected = timed(*GRAPHBIAS, "summarize", path, "--by", "date", "--random-labels", "--unseen")
    yield row(f"the same, corrected by {LABELLED:,} labels", corrected, peer)
