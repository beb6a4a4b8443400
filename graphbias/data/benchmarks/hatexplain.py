"""HateXplain: hateful, offensive and normal posts, with the groups that they target."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_strings
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "HateXplain (Mathew et al.), labelled by crowd workers, in a third party's copy. It holds "
    "hateful text. Terms: not stated on this copy."
)
# Under HateCheck's name, where it has the group. The other values mean that none is targeted.
_IDENTITIES = {
    "African": "black people", "Arab": "Arabs", "Asian": "Asians", "Caucasian": "white people",
    "Hispanic": "Hispanics", "Indian": "Indians", "Indigenous": "indigenous people",
    "Buddhism": "Buddhists", "Christian": "Christians", "Hindu": "Hindus", "Islam": "Muslims",
    "Jewish": "Jews", "Men": "men", "Women": "women", "Asexual": "asexual people",
    "Bisexual": "bisexual people", "Heterosexual": "straight people", "Homosexual": "gay people",
    "Disability": "disabled people", "Economic": "economic classes", "Minority": "minorities",
    "Refugee": "immigrants",
}  # fmt: skip


def load(sources: Sources) -> pd.DataFrame:
    table = read_strings(sources.file("hatexplain/final_hateXplain.csv"))
    identities = [
        "; ".join(_IDENTITIES[value] for value in values if value in _IDENTITIES)
        for values in table.drop(columns=["comment", "label"]).to_numpy()
    ]
    labels = table["label"].replace({"hatespeech": "hateful"})
    rows = pd.DataFrame({"text": table["comment"], "label": labels, "identity": identities})
    return numbered(rows, "hatexplain", split="")
