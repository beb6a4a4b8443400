"""What several stance sets have in common."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_renamed
from graphbias.data.benchmarks.sources import Sources


def read_zerostance(sources: Sources, name: str, splits: dict[str, str]) -> pd.DataFrame:
    """A set in the ZeroStance repository's layout. ``splits`` gives each file stem's split."""
    names = {"Tweet": "text", "Target 1": "target", "Stance 1": "label"}
    parts = []
    for stem, split in splits.items():
        rows = read_renamed(sources.file(f"{name}/{stem}.csv"), names)
        parts.append(numbered(rows, f"{name}-{split}", split=split))
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(target=rows["target"].str.strip(), label=rows["label"].str.lower())


def with_text_ids(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows with a ``doc_id`` for each distinct text, which ties a text's targets together."""
    numbers, _ = pd.factorize(rows["text"])
    return rows.assign(doc_id=[f"{name}-text-{number}" for number in numbers])
