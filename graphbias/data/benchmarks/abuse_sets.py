"""Loaders of the public sets of sexism, hate speech and misinformation."""

import csv

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_renamed, read_strings
from graphbias.data.benchmarks.sources import Sources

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
# The speaker's history counts stay unread, since they include the row's own label.
_LIAR_COLUMNS = {1: "label", 2: "text", 4: "speaker", 7: "party"}


def edos(sources: Sources) -> pd.DataFrame:
    names = {"rewire_id": "id", "text": "text", "label_sexist": "label", "split": "split"}
    return read_renamed(sources.file("edos/edos_labelled_aggregated.csv"), names)


def hatexplain(sources: Sources) -> pd.DataFrame:
    table = read_strings(sources.file("hatexplain/final_hateXplain.csv"))
    identities = [
        "; ".join(_IDENTITIES[value] for value in values if value in _IDENTITIES)
        for values in table.drop(columns=["comment", "label"]).to_numpy()
    ]
    labels = table["label"].replace({"hatespeech": "hateful"})
    rows = pd.DataFrame({"text": table["comment"], "label": labels, "identity": identities})
    return numbered(rows, "hatexplain", split="")


def hatecheck(sources: Sources) -> pd.DataFrame:
    names = {"case_id": "id", "test_case": "text", "label_gold": "label"}
    names |= {"target_ident": "identity", "functionality": "functionality", "templ_id": "template"}
    rows = read_renamed(sources.file("hatecheck/test_suite_cases.csv"), names)
    return rows.assign(text=rows["text"].str.strip(), split="test")


def liar(sources: Sources) -> pd.DataFrame:
    parts = []
    for split, name in {"train": "train", "dev": "valid", "test": "test"}.items():
        path = sources.file(f"liar/{name}.tsv")
        rows = read_strings(
            path, sep="\t", header=None, quoting=csv.QUOTE_NONE, usecols=[*_LIAR_COLUMNS]
        )
        parts.append(numbered(rows.rename(columns=_LIAR_COLUMNS), split, split=split))
    return pd.concat(parts, ignore_index=True)
