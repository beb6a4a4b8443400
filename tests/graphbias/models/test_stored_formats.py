"""Models and a run folder as released versions wrote them. Never write these files again."""

import json
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

import graphbias
from graphbias.models.folders import FORMAT

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("kind", ["stance", "text", "bias"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_model_of_each_format_says_what_it_said_and_can_be_saved_again(version, kind, tmp_path):
    folder = STORED / f"format-{version}"
    assert json.loads((folder / kind / "model.json").read_text())["format"] == version
    expected = json.loads((folder / "expected.json").read_text())
    model = graphbias.load(folder / kind, encoder=STORED / "encoder", precision="fp32")
    model.save(tmp_path / "again")
    for one in model, graphbias.load(tmp_path / "again", precision="fp32"):
        said = one.predict_table(pd.DataFrame(expected["rows"])).to_dict("list")
        assert said == {k: pytest.approx(v, abs=2e-3) for k, v in expected[kind].items()}
        assert one.language == "en"


def test_a_run_folder_of_format_1_can_be_compared(cli):
    table = cli("compare", STORED / "run-format-1", "--format", "csv").stdout
    stored = pd.read_csv(STORED / "run-format-1/results.csv").query("metric == 'f_avg'")
    compared = pd.read_csv(StringIO(table)).query("kind == 'split'")
    assert compared["variant"].tolist() == stored["variant"].tolist() == ["tfidf", "majority"]
    assert compared["value"].tolist() == pytest.approx(stored["value"].tolist())
