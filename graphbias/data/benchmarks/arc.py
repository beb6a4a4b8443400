"""ARC: the stance of news comments on the claim under debate."""

import pandas as pd

from graphbias.data.benchmarks.published import read_renamed
from graphbias.data.benchmarks.sources import Sources

CREDIT = "ARC (Habernal et al.). Terms: an Apache-2.0 repository."
PHRASES = {
    # Misspelt.
    "Disclousure helps hackers": "Disclosure helps hackers",
    "he U.S. should give up oversight of internet addresses": (
        "The U.S. should give up oversight of internet addresses"
    ),
    "Kurds are allies in SyriaAllies": "Kurds are allies in Syria",
    "NATO should defend nonmbers": "NATO should defend nonmembers",
    "Pollings do no undermine democracy": "Polls do not undermine democracy",
    "Prostituion is safer when it's legal": "Prostitution is safer when it's legal",
    "Research papers are a useful excercise for college students": (
        "Research papers are a useful exercise for college students"
    ),
    "Rich politicans are less corruptible": "Rich politicians are less corruptible",
    "Schoold day should be longer": "The school day should be longer",
    "Soccer doesn not need FIFA": "Soccer does not need FIFA",
    "Tennis strung is not too tight": "Tennis etiquette is not too strict",
    "Unpaid intenship exploit college students": "Unpaid internships exploit college students",
    # Answers to a question that the files lack. Their subjects are taken from the comments.
    "America's fears are legitimate": "America's fears of terrorism are legitimate",
    "Fees are necessary": "Bank fees are necessary",
    "No, it can't be used for fighting deseases": (
        "Genetically engineered mosquitoes can't be used to fight diseases"
    ),
    "No, it can't denounce": "A Supreme Court justice should not denounce a candidate",
    "No, the laws should not be toughened": (
        "Laws on reporting mentally ill people should not be toughened"
    ),
    "Not to tip": "We should not tip",
    "Olympics are more trouble": "The Olympics are more trouble than they are worth",
    "Rim should be raised": "The basketball rim should be raised",
    "Ruining": "Facebook is ruining journalism",
    "The threat has been exaggerated": "The threat of immigrants to jobs has been exaggerated",
}
_LABELS = {"agree": "favor", "disagree": "against", "discuss": "none"}


def load(sources: Sources) -> pd.DataFrame:
    names = {"Body ID": "id", "Headline": "target", "Stance": "label"}
    pairs = read_renamed(sources.file("arc/arc_stances.csv"), names)
    names = {"Body ID": "id", "articleBody": "text"}
    comments = read_renamed(sources.file("arc/arc_bodies.csv"), names)
    # The `unrelated` pairs reuse the same comments, and would bury the real neutral rows.
    rows = pairs[pairs["label"] != "unrelated"].merge(comments, on="id", validate="one_to_one")
    return rows.assign(id="arc-" + rows["id"], label=rows["label"].map(_LABELS), split="")
