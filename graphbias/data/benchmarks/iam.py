"""IAM: sentences from articles that answer a debate question with yes (favor) or no (against)."""

import csv

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_strings
from graphbias.data.benchmarks.sources import Sources

CREDIT = "IAM (Cheng et al.). Terms: none stated."
PHRASES = {
    # Under these negative questions, favor means support for the ban.
    "Shouldn't alcohol be forbidden": "Should alcohol be forbidden?",
    "Shouldn't animal experiments be banned": "Should animal experiments be banned?",
    "Shouldn't bullfighting be banned": "Should bullfighting be banned?",
    "Shouldn't it be forbidden to set a minimum wage": "Should a minimum wage be forbidden?",
    "Shouldn't online gambling be banned": "Should online gambling be banned?",
    "Shouldn't the sale of violent video games be banned": (
        "Should the sale of violent video games be banned?"
    ),
    # These two misname what their sentences are about.
    "Can high scores reflect high energy": "Do high grades reflect high ability?",
    "Should we support family education": "Should we support homeschooling?",
}
# The sentences labelled 1 here argue for a legal trade, and those labelled -1 for the ban.
_REVERSED = {"Should I ban ivory trading?": "Should ivory trading be allowed?"}
_LABELS = {"1": "favor", "-1": "against"}


def load(sources: Sources) -> pd.DataFrame:
    names = ["kind", "target", "text", "doc_id", "label"]
    parts = []
    for split in ("train", "dev", "test"):
        path = sources.file(f"iam/{split}.txt")
        rows = read_strings(path, sep="\t", quoting=csv.QUOTE_NONE, names=names)
        parts.append(numbered(rows.drop(columns="kind"), f"iam-{split}", split=split))
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(
        target=rows["target"].replace(_REVERSED),
        label=rows["label"].map(_LABELS),
        doc_id="iam-" + rows["doc_id"],
    )
