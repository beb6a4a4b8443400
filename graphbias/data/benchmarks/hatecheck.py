"""HateCheck: functional tests for classifiers of hate speech."""

import pandas as pd

from graphbias.data.benchmarks.published import read_renamed
from graphbias.data.benchmarks.sources import Sources

CREDIT = "HateCheck (Röttger et al.), for testing only. It holds hateful text. Terms: CC BY 4.0."


def load(sources: Sources) -> pd.DataFrame:
    names = {"case_id": "id", "test_case": "text", "label_gold": "label"}
    names |= {"target_ident": "identity", "functionality": "functionality", "templ_id": "template"}
    rows = read_renamed(sources.file("hatecheck/test_suite_cases.csv"), names)
    return rows.assign(text=rows["text"].str.strip(), split="test")
