"""Time and memory at 10, 2,000 and 20,000 texts. A tiny encoder leaves our own costs in view."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measure import GRAPHBIAS, saved, shrunk, timed
from benchmarks.stance import tweets
from graphbias.data.benchmarks import load_benchmark
from graphbias.models.languages import ENGLISH

SIZES = (10, 2000, 20000)
_READ = "import sys, pandas; rows = pandas.read_csv(sys.argv[1]); "
_PREDICT = _READ + "import graphbias; graphbias.load(sys.argv[2]).predict(rows)"
_GRAPH = _READ + "import graphs; graphs.DocumentGraphBuilder().transform(rows['text'])"


def scaling(folder: Path) -> Iterator[str]:
    encoder, model = shrunk(ENGLISH.text_encoder, folder / "encoder"), folder / "model"
    train = saved(tweets("FM")[:200], folder / "train.csv")
    timed(
        *GRAPHBIAS, "train", "stance", train, f"encoder={encoder}", "--held-out", 0, "--out", model
    )
    short = load_benchmark("wtwt").rows["text"].drop_duplicates().tolist()
    long = [" ".join(short[start : start + 4]) for start in range(max(SIZES))]
    yield f"\n| input | job | {' | '.join(f'{size:,} texts' for size in SIZES)} |"
    yield "|---|---|---|---|---|"
    for kind, texts in (("tweets", short), ("long posts", long)):
        files = [
            saved(
                pd.DataFrame({"text": texts[:size], "target": "the merger"}), folder / f"{size}.csv"
            )
            for size in SIZES
        ]
        jobs = {
            "`predict`": lambda f: (*GRAPHBIAS, "predict", model, f, "--out", folder / "out.csv"),
            "`model.predict`": lambda f: ("-c", _PREDICT, f, model),
            "`graph`": lambda f: (*GRAPHBIAS, "graph", f, "--out", folder / "out.jsonl"),
            "`builder.transform`": lambda f: ("-c", _GRAPH, f),
        }
        for name, command in jobs.items():
            timings = [timed(*command(file)) for file in files]
            cells = [str(timing) for timing in timings]
            yield f"| {kind} | {name} | {' | '.join(cells)} |"
