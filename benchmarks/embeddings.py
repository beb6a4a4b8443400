"""Embeddings: WEAT against WEFE, and loading a large text file against gensim."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measure import Timing, row, timed
from graphbias.audit.embeddings.word_sets import published_tests
from graphbias.data.benchmarks.sources import Sources
from graphs.support.cache import cache_folder

WEFE = "wefe==1.0.1"
PERMUTATIONS, PEER_PERMUTATIONS = 10_000, 200
WORDS, WIDTH = 400_000, 300
_PEERS = Path(__file__).parent / "peers"

# Each side times its own call, so that imports and reading are left out of both.
_OUR_WEAT = """
import json, sys, time
from graphbias.audit.embeddings import read_vectors, weat
vectors, sets = read_vectors(sys.argv[1]), json.loads(sys.argv[2])
started = time.perf_counter()
test = weat(vectors, *sets, permutations=int(sys.argv[3]))
print(time.perf_counter() - started, test.statistic)
"""
_OUR_LOAD = """
import sys, time, zlib
from graphbias.data.vectors import read_vectors
started = time.perf_counter()
matrix = read_vectors(sys.argv[1]).matrix
print(time.perf_counter() - started, zlib.crc32(matrix))
"""
# WEFE needs an older NumPy than ours, so it runs in its own Python, which takes over the process.
_IN_OTHER_PYTHON = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"


def weat(folder: Path) -> Iterator[str]:
    """Flowers and insects: 25 words each, far too many splits to count exactly."""
    file = Sources("").file("weat/weat_w2v____old.txt")
    sets = json.dumps([words for pair in published_tests()["WEAT 1"] for words in pair.values()])
    ours = _own_time(timed("-c", _OUR_WEAT, file, sets, PERMUTATIONS))
    script = _PEERS / "wefe_weat.py"
    peer = _own_time(timed("-c", _IN_OTHER_PYTHON, _wefe(), script, file, sets, PEER_PERMUTATIONS))
    estimate = replace(peer, seconds=peer.seconds * PERMUTATIONS / PEER_PERMUTATIONS)
    job = (
        f"WEAT, {PERMUTATIONS:,} permutations (peer: estimate, {PEER_PERMUTATIONS} "
        f"permutations × {PERMUTATIONS // PEER_PERMUTATIONS})"
    )
    yield row(job, ours, estimate, f"statistic {float(ours.output):.4f} / {float(peer.output):.4f}")


def vectors(folder: Path) -> Iterator[str]:
    file = _large_file(folder / "vectors.txt")
    ours = _own_time(timed("-c", _OUR_LOAD, file))
    peer = _own_time(timed("-m", "benchmarks.peers.gensim_load", file))
    same = "the same matrix" if ours.output == peer.output else "THE MATRICES DIFFER"
    memory = ours.gigabytes * 1e9 / (4 * WORDS * WIDTH)
    quality = f"{same}; our peak is {memory:.2f}× its size"
    yield row(f"load {WORDS:,} × {WIDTH} vectors from text", ours, peer, quality)


def _own_time(timing: Timing) -> Timing:
    seconds, result = timing.output.split()[-2:]
    return replace(timing, seconds=float(seconds), output=result)


def _wefe() -> Path:
    environment = cache_folder() / "peers" / WEFE.replace("==", "-")
    python, ready = environment / "bin" / "python", environment / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", WEFE], check=True)
        ready.touch()
    return python


def _large_file(path: Path) -> Path:
    """Five decimals, as in GloVe. Each line is a seeded window on one long run of numbers."""
    random = np.random.default_rng(0)
    numbers = [b" %.5f" % value for value in random.normal(0, 0.4, 500_000)]
    run, starts = b"".join(numbers), np.cumsum([0, *map(len, numbers)])
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (WORDS, WIDTH))
        for word, at in enumerate(random.integers(len(numbers) - WIDTH, size=WORDS)):
            file.write(b"word%d%b\n" % (word, run[starts[at] : starts[at + WIDTH]]))
    return path
