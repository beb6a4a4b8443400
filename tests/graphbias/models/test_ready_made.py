"""The models that ship in the package, on the real encoders, with model-written texts."""

import io
import json

import pandas as pd
import pytest
import torch

import graphbias
from graphbias.generation.trigger import Trigger
from graphbias.models.featurizer import Featurizer
from graphbias.models.folders import find_model
from graphbias.models.settings import SETTINGS, check_settings

POSTS = {
    "Reactors are our best hope for clean air, so let's build more of them.": "favor",
    "Shut every reactor down now. Nuclear waste will poison our grandchildren.": "against",
    "Does anyone know a good recipe for lentil soup?": "none",
}
ARTICLE = {
    "The council voted on Monday to close the harbour bridge for repairs.": "neutral",
    "The reckless scheme is yet another disgraceful assault on working families.": "biased",
}


@pytest.mark.parametrize("name", ["stance", "bias"])
def test_a_ready_made_model_is_small_and_holds_only_common_words(name):
    folder = find_model(name)
    assert sum(file.stat().st_size for file in folder.rglob("*")) < 5_000_000
    builder = json.loads((folder / "builder" / "builder.json").read_bytes())
    words = builder["words"]["vocabulary"]
    assert builder["options"]["min_texts"] >= 10
    assert len(words) > 1000 and all(word.isalpha() for word in words)
    assert not {"realdonaldtrump", "hillaryclinton", "joebiden"} & set(words)


def test_stance_works_with_no_training_from_the_command_and_from_python(cli, tmp_path):
    pd.DataFrame({"text": list(POSTS)}).to_csv(tmp_path / "posts.csv", index=False)
    result = cli("predict", "stance", tmp_path / "posts.csv", "--target", "nuclear power")
    assert pd.read_csv(io.StringIO(result.stdout))["prediction"].tolist() == list(POSTS.values())
    said = graphbias.load("stance").predict([(text, "nuclear power") for text in POSTS])
    assert said.tolist() == list(POSTS.values())


def test_bias_works_with_no_training_from_the_command_and_from_python(cli, tmp_path):
    (tmp_path / "article.txt").write_text(" ".join(ARTICLE))
    cli("explain", "bias", tmp_path / "article.txt", "--out", tmp_path / "page.html")
    assert "disgraceful" in (tmp_path / "page.html").read_text()
    said = graphbias.load("bias").predict_table(list(ARTICLE))
    assert said["prediction"].tolist() == list(ARTICLE.values())
    assert "disgraceful" in said["predicted_cues"][1]


def test_bias_can_be_generations_trigger():
    calm, loaded = Trigger("bias", torch.device("cpu")).highest(list(ARTICLE))
    assert calm < 0.3 < loaded


@pytest.mark.parametrize(
    ("kind", "probe", "precision"),
    [("text", "mean", "int8"), ("text", "first+mean", "fp32"), ("stance", "first+mean", "int8")],
)
def test_int8_is_not_chosen_where_it_would_blur_robertas_first_piece(
    monkeypatch, kind, probe, precision
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    values = {"probe": probe, "graph": "none", "device": "cpu"}
    assert (
        Featurizer.open(check_settings(SETTINGS[kind], values)).numerics["precision"] == precision
    )
