"""SemEval-2019 Task 4: hyperpartisan and mainstream news articles."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "SemEval-2019 Task 4, by article (Kiesel et al.), labelled by crowd workers, in a third "
    "party's copy. Terms: none stated on this copy; the news text is its publishers'."
)


def load(sources: Sources) -> pd.DataFrame:
    """Whole articles, with a blank line between paragraphs."""
    articles, truths = (
        sources.file(f"hyperpartisan/{name}.txt").read_text(encoding="utf-8").split("\n")[:-1]
        for name in ("article", "ground_truth")
    )
    texts = ["\n\n".join(filter(None, map(str.strip, one.split("<SEP>")))) for one in articles]
    labels = [{"True": "hyperpartisan", "False": "mainstream"}[truth.strip()] for truth in truths]
    return numbered(pd.DataFrame({"text": texts, "label": labels}), "article", split="")
