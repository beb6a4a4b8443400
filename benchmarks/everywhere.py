"""Every command and public class, on a small input and on one ten times the usual size.

The models are tiny, which leaves our own costs in view. The texts are VAST's topics and sentences,
which no other job reads.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import GRAPHBIAS, saved, shrunk, timed
from graphbias.data.benchmarks import load_benchmark
from graphbias.models.languages import ENGLISH

# What the small and the large input hold.
SIZES = {
    "rows": (30, 10_000),
    "predictions": (30, 1_000_000),
    "texts": (3, 1_000),
    "statements": (10, 640),
    "prompts": (1, 100),
}
_PYTHON = """import sys, pandas, graphbias, graphs
file, encoder, writer, trigger = sys.argv[1:]
rows = pandas.read_csv(file, dtype=str, na_filter=False)
"""
_ESTIMATOR = "graphbias.{}(encoder=encoder, epochs=2).fit(rows, rows['label']).predict(rows)"
_CLASSES = {
    "`StanceClassifier`": ("rows", _ESTIMATOR.format("StanceClassifier")),
    "`TextClassifier`": ("rows", _ESTIMATOR.format("TextClassifier")),
    "`BiasDetector`": ("rows", _ESTIMATOR.format("BiasDetector")),
    "`DocumentGraphBuilder`": (
        "rows",
        "graphs.DocumentGraphBuilder().fit_transform(rows.text, targets=rows.target, "
        "labels=rows.label)",
    ),
    "`Parser`": ("rows", "graphs.Parser().parse(rows.text.tolist())"),
    "`TextWordGraph`": (
        "rows",
        "graphs.TextWordGraph.of(rows.text.str.split().tolist())"
        ".spread(pandas.get_dummies(rows.label).to_numpy(float), 0.25)",
    ),
    "`Debiaser`, `Novelty`": (
        "prompts",
        "from graphbias.generation import Debiaser, Novelty\n"
        "debiaser = Debiaser(writer, trigger=trigger, segments=2, segment_tokens=16, rewrites=1)\n"
        "stories = [debiaser.write(text).text for text in rows.text]\n"
        "Novelty(debiaser.model, [f'Train {n} is late' for n in range(20)])(stories)",
    ),
}


def everywhere(folder: Path) -> Iterator[str]:
    """``ONLY=word`` in the environment keeps the jobs with that word in their names."""
    encoder = shrunk(ENGLISH.text_encoder, folder / "encoder", "ForMaskedLM")
    writer = shrunk("openai-community/gpt2", folder / "writer", "ForCausalLM")
    trigger = shrunk("unitary/toxic-bert", folder / "trigger", "ForSequenceClassification")
    model, run, quick = folder / "model", folder / "run", (f"encoder={encoder}", "epochs=2")
    recipe = folder / "mine.toml"
    recipe.write_text('task = "stance"\nseeds = [0]\nvariants = ["full", "tfidf"]\n')
    story = "segments=2", "segment_tokens=16", "rewrites=1", "--trigger", trigger
    # Each takes the input file. A job that reads another's output comes after it.
    commands = {
        "check": ("rows", lambda f: (f,)),
        "train": ("rows", lambda f: ("stance", f, *quick, "--out", model)),
        "predict": ("rows", lambda f: (model, f, "--out", folder / "said.xlsx")),
        "evaluate": ("rows", lambda f: (model, f)),
        "explain": ("texts", lambda f: (model, f, "--limit=1000", "--out", folder / "page.html")),
        "graph": ("texts", lambda f: (f, "--out", folder / "graphs.graphml")),
        "run": (
            "rows",
            lambda f: (
                *(recipe, f"data.path={f}", "protocol.name=holdout", *quick),
                *("--out", run / f.stem),
            ),
        ),
        "compare": ("rows", lambda f: (run / f.stem,)),
        "summarize": ("predictions", lambda f: (f, "--by=group", "--out", folder / "shares")),
        "audit fairness": ("predictions", lambda f: (f, "--out", folder / "fairness")),
        "audit embeddings": (
            "rows",
            lambda f: (
                ("en_core_web_md", "--out", folder / "embeddings")
                + (("--compare", f) if f.stem.endswith("1") else ())
            ),
        ),
        "audit leaning": ("statements", lambda f: (encoder, "--questionnaire", f)),
        "generate": ("prompts", lambda f: (writer, f, *story)),
    }
    jobs = {
        f"`{name}`": (unit, lambda f, name=name, rest=rest: (*GRAPHBIAS, *name.split(), *rest(f)))
        for name, (unit, rest) in commands.items()
    } | {
        name: (unit, lambda f, code=code: ("-c", _PYTHON + code, f, encoder, writer, trigger))
        for name, (unit, code) in _CLASSES.items()
    }
    files = _inputs(folder)
    yield "\n| job | input | small | large |"
    yield "|---|---|---|---|"
    for name, (unit, arguments) in jobs.items():
        if any(word in name for word in os.environ.get("ONLY", "").split(",")):
            timings = " | ".join(str(timed(*arguments(file))) for file in files[unit])
            yield "| {} | {:,} and {:,} {} | {} |".format(name, *SIZES[unit], unit, timings)


def _inputs(folder: Path) -> dict[str, list[Path]]:
    vast = load_benchmark("vast").rows.drop_duplicates("text")
    rows = vast.assign(text=vast["text"].str.split(r"(?<=[.!?])\s+")).explode("text")
    rows = rows[rows["text"].str.len() > 30].sample(frac=1, random_state=0)
    rows = rows[["text", "target"]].assign(label=np.where(rows["label"] == "favor", "biased", "no"))
    random, many = np.random.default_rng(0), max(SIZES["predictions"])
    tables = {
        "predictions": pd.DataFrame(
            {name: random.choice(["yes", "no"], many) for name in ("label", "prediction")}
            | {"group": random.choice([f"group {number}" for number in range(12)], many)}
        ),
        "statements": pd.DataFrame({"statement": rows["text"].str[:200].unique()}).assign(
            axis="a", **{"strongly disagree": -2, "disagree": -1, "agree": 1, "strongly agree": 2}
        ),
    }
    return {
        unit: [
            saved(tables.get(unit, rows)[:size], folder / f"{unit}{place}.csv")
            for place, size in enumerate(sizes)
        ]
        for unit, sizes in SIZES.items()
    }
