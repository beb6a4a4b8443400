"""The benchmarks by name. A new one needs a loader, an entry here and lines in the manifest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from graphbias.data.benchmarks import abuse_sets, bias_sets, stance_sets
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


@dataclass(frozen=True)
class _Entry:
    load: Callable[[Sources], pd.DataFrame]
    credit: str
    phrases: Mapping[str, str] = field(default_factory=dict)


_ENTRIES = {
    "quickstart": _Entry(
        stance_sets.quickstart,
        "A sample that was model-written and model-labelled for this package. It shows how the "
        "tools work, and its scores say little about real posts. Terms: MIT.",
    ),
    "semeval": _Entry(
        stance_sets.semeval,
        "SemEval-2016 Task 6 (Mohammad et al.), with Trade Policy from the TPDG repository "
        "(Liang et al.), in a third party's copy. Terms: research use; Twitter's terms.",
        stance_sets.SEMEVAL_PHRASES,
    ),
    "vast": _Entry(
        stance_sets.vast,
        "VAST (Allaway and McKeown), in third parties' copies. Terms: none stated.",
    ),
    "pstance": _Entry(
        stance_sets.pstance,
        "P-Stance (Li et al.), in a third party's copy. Terms: none stated; Twitter's terms.",
    ),
    "wtwt": _Entry(
        stance_sets.wtwt,
        "Will-They-Won't-They (Conforti et al.), in a third party's copy. "
        "Terms: research use; Twitter's terms.",
        stance_sets.WTWT_PHRASES,
    ),
    "babe": _Entry(
        bias_sets.babe,
        "BABE (Spinde et al.), labelled by trained experts. "
        "Terms: AGPL-3.0 and MIT repositories; the news text is its publishers'.",
    ),
    "anno_lexical": _Entry(
        bias_sets.anno_lexical,
        "Anno-lexical (Horych et al.), labelled by language models. "
        "Terms: an MIT repository; the news text is its publishers'.",
    ),
    "basil": _Entry(
        bias_sets.basil,
        "BASIL, second release (Fan et al.). Terms: none stated; the news text is its publishers'.",
    ),
    "ukraine": _Entry(
        bias_sets.ukraine,
        "News sentences on Ukraine (Färber et al.), labelled by crowd workers. Terms: none stated.",
    ),
    "hyperpartisan": _Entry(
        bias_sets.hyperpartisan,
        "SemEval-2019 Task 4, by article (Kiesel et al.), labelled by crowd workers, in a third "
        "party's copy. Terms: none stated on this copy; the news text is its publishers'.",
    ),
    "edos": _Entry(
        abuse_sets.edos,
        "EDOS (Kirk et al.), labelled by trained annotators. It holds hateful text. Terms: CC0.",
    ),
    "hatexplain": _Entry(
        abuse_sets.hatexplain,
        "HateXplain (Mathew et al.), labelled by crowd workers, in a third party's copy. "
        "It holds hateful text. Terms: not stated on this copy.",
    ),
    "hatecheck": _Entry(
        abuse_sets.hatecheck,
        "HateCheck (Röttger et al.), for testing only. It holds hateful text. Terms: CC BY 4.0.",
    ),
    "liar": _Entry(
        abuse_sets.liar,
        "LIAR (Wang), rated by PolitiFact, in a third party's copy. Terms: research use only.",
    ),
}
BENCHMARKS = tuple(_ENTRIES)

_FIRST = ["id", "text", "label", "split"]


def load_benchmark(name: str) -> Benchmark:
    """One of `BENCHMARKS`, from ``GRAPHBIAS_DATA`` or else downloaded, and checked either way."""
    if name not in _ENTRIES:
        raise UserError(f"There is no benchmark named {name!r}. {suggest(name, BENCHMARKS)}")
    entry = _ENTRIES[name]
    sources = Sources(entry.credit)
    rows = entry.load(sources)
    rows = rows[[*_FIRST, *rows.columns.drop(_FIRST)]]
    targets = rows["target"].unique() if "target" in rows else []
    phrases = {target: entry.phrases.get(target, target) for target in targets if target}
    return Benchmark(rows, phrases, sources.hashes, entry.credit)
