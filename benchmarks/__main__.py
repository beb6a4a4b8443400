"""``python -m benchmarks [JOB...]``: run us and each peer in turn, and print a Markdown table."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    bias,
    embeddings,
    everywhere,
    faithfulness,
    generation,
    graph_building,
    leaning,
    measure,
    reading,
    scaling,
    stance,
    startup,
)

JOBS = {
    "startup": startup.startup,
    "graphs": graph_building.graphs,
    "predict": stance.predict,
    "train": stance.train,
    "bias-train": bias.train,
    "bias-predict": bias.predict,
    "reading": reading.reading,
    "weat": embeddings.weat,
    "vectors": embeddings.vectors,
    "leaning-masked": leaning.masked,
    "leaning-sampled": leaning.sampled,
    "update": generation.update,
    "generate": generation.generate,
    "scaling": scaling.scaling,
    "everywhere": everywhere.everywhere,
    "faithfulness": faithfulness.faithfulness,
}

names = sys.argv[1:] or list(JOBS)
if unknown := set(names) - set(JOBS):
    sys.exit(f"There is no job {unknown.pop()}. The jobs are: {', '.join(JOBS)}.")
measure.download()
print("| job | ours | peer | ratio | peak memory, ours / peer | quality, ours / peer |")
print("|---|---|---|---|---|---|")
for name in names:
    with TemporaryDirectory() as folder:
        for row in JOBS[name](Path(folder)):
            print(row, flush=True)
