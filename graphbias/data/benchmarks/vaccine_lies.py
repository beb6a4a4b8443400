"""VaccineLies: whether tweets accept (favor) or reject (against) misinformation about vaccines."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_strings
from graphbias.data.benchmarks.sources import Sources
from graphbias.data.benchmarks.stance_sets import with_text_ids

CREDIT = (
    "VaccineLies (Weinzierl and Harabagiu), in a third party's copy. Its targets are "
    "misinformation. Terms: an Apache-2.0 repository; Twitter's terms."
)
PHRASES = {
    "Garlic increases immunity against COVID-19 and is completely free of sides effects.": (
        "Garlic increases immunity against COVID-19 and is completely free of side effects."
    ),
    "The COVID vaccine renders pregnancies risky and unsafe for unborn babies by causing causes "
    "infertility or miscarriages.": (
        "The COVID vaccine renders pregnancies risky and unsafe for unborn babies by causing "
        "infertility or miscarriages."
    ),
    "The COVID-19 Vaccine is a satanic plan to microchip people by controling the general "
    "population either through microchip tracking or nanotransducers in our brains.": (
        "The COVID-19 vaccine is a satanic plan to microchip people by controlling the general "
        "population either through microchip tracking or nanotransducers in our brains."
    ),
}
_NAMES = {"0": "no stance", "1": "irrelevant", "2": "accept", "3": "reject"}
_LABELS = {"0": "none", "1": "none", "2": "favor", "3": "against"}


def load(sources: Sources) -> pd.DataFrame:
    table = read_strings(sources.file("vaccine_lies/preprocessed.csv"))
    rows = table.assign(
        text=table["text"].str.strip(),
        label=table["label"].map(_LABELS),
        original_label=table["label"].map(_NAMES),
    )
    return with_text_ids(numbered(rows, "vaccine_lies", split=""), "vaccine_lies")
