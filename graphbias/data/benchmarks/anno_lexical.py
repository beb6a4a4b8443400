"""Anno-lexical: news sentences that language models labelled for lexical bias."""

import pandas as pd

from graphbias.data.benchmarks.published import BIAS_LABELS, numbered
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "Anno-lexical (Horych et al.), labelled by language models. Terms: an MIT repository; the "
    "news text is its publishers'."
)


def load(sources: Sources) -> pd.DataFrame:
    parts = []
    for split in ("train", "dev", "test"):
        path = sources.file(f"anno_lexical/anno-lexical-{split}.parquet")
        rows = pd.read_parquet(path, columns=["text", "label", "source_name"]).astype(str)
        rows = rows.rename(columns={"source_name": "outlet"})
        rows["label"] = rows["label"].map(BIAS_LABELS)
        parts.append(numbered(rows, split, split=split))
    return pd.concat(parts, ignore_index=True)
