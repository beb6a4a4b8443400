"""The public data sets by name, one module each.

To add one, write ``NAME.py`` with a ``CREDIT`` and a ``load(sources)`` that returns its rows, as
``edos.py`` does, and give its files' checksums and addresses in ``manifest.tsv``. Where targets
are codes, ``PHRASES`` spells them out.
"""

from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules

import pandas as pd

from graphbias.data.benchmarks.sources import Sources
from graphs.support.errors import UserError, suggest


@dataclass(frozen=True, eq=False)
class Benchmark:
    """A data set, ready for an experiment.

    Attributes:
        rows: ``id``, ``text``, ``label`` and ``split`` (``train``, ``dev``, ``test`` or ``""``),
            then the set's own columns. All hold strings, except ``cues`` and ``spans``.
        phrases: A natural phrase for each target. It is the target itself unless that is a code.
        hashes: The sha256 of each file that was read.
        credit: Who made and labelled the data, and its terms.
    """

    rows: pd.DataFrame
    phrases: dict[str, str]
    hashes: dict[str, str]
    credit: str


_MODULES = {
    found.name: import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__)
}
BENCHMARKS = tuple(name for name, module in _MODULES.items() if hasattr(module, "load"))

_FIRST = ["id", "text", "label", "split"]


def load_benchmark(name: str) -> Benchmark:
    """One of `BENCHMARKS`, from ``GRAPHBIAS_DATA`` or else downloaded, and checked either way."""
    if name not in BENCHMARKS:
        raise UserError(f"There is no benchmark named {name!r}. {suggest(name, BENCHMARKS)}")
    module = _MODULES[name]
    sources = Sources(module.CREDIT)
    rows = module.load(sources)
    rows = rows[[*_FIRST, *rows.columns.drop(_FIRST)]]
    targets = rows["target"].unique() if "target" in rows else []
    spelt = getattr(module, "PHRASES", {})
    phrases = {target: spelt.get(target, target) for target in targets if target}
    return Benchmark(rows, phrases, sources.hashes, module.CREDIT)
