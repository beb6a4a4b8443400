"""NewsMTSC: the sentiment of news sentences toward the people whom they mention."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from graphbias.data.benchmarks.published import numbered
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "NewsMTSC (Hamborg and Donnay). Terms: an MIT repository; the news text is its publishers'."
)
# A target is the mention that was labelled, and a pronoun has to fit after "supports".
_OBJECTS = {"he": "him", "his": "him", "she": "her", "they": "them", "their": "them"}
PHRASES = {form: _OBJECTS[word] for word in _OBJECTS for form in (word, word.title())}
_LABELS = {2: "against", 4: "none", 6: "favor"}
# A target's id holds its article, the sentence's number, the person and the mention's span.
_ID = re.compile(
    r"(?P<article>allsides_\d+_(?P<story>\d+)|polusa_v1_\d+_-1)_\d+_(?P<person>.*)_\d+_\d+", re.S
)


def load(sources: Sources) -> pd.DataFrame:
    parts = []
    for stem, split in (("train", "train"), ("devtest_mt", "test"), ("devtest_rw", "test")):
        lines = sources.file(f"newsmtsc/{stem}.jsonl").read_bytes().splitlines()
        rows = pd.DataFrame(row for line in lines for row in _targets(json.loads(line)))
        parts.append(numbered(rows.assign(part=stem), f"newsmtsc-{stem}", split=split))
    return pd.concat(parts, ignore_index=True)


def _targets(sentence: dict[str, Any]) -> Iterator[dict[str, str]]:
    for target in sentence["targets"]:
        found = _ID.fullmatch(target["Input.gid"])
        assert found, "the files are pinned"
        yield {
            "text": sentence["sentence_normalized"],
            "target": target["mention"],
            "label": _LABELS[target["polarity"]],
            "person": found["person"].strip(),
            "doc_id": found["article"],
            "story": f"allsides_{found['story']}" if found["story"] else "",
        }
