import json
import shutil
from pathlib import Path


def test_transforms_are_named(cli, here):
    here("in.csv", "text\nTrams are not great.\n")
    named = ["--transform", "target", "--transform", "negation,lexicon"]
    cli("graph", "in.csv", "--out", "g.json", "--target", "trams", *named)
    [graph] = json.loads(Path("g.json").read_text())
    assert {"mentions", "negates", "in_category"} <= {edge["type"] for edge in graph["edges"]}
    assert [node["text"] for node in graph["nodes"] if node["type"] == "stance_target"] == ["trams"]
    wrong = cli("graph", "in.csv", "--out", "g.json", "--transform", "negations", code=2)
    assert "Did you mean negation" in wrong.stderr


def test_a_models_files_are_not_overwritten(cli, here, model):
    here("in.csv", "text,target\nTrams run.,trams\n")
    shutil.copytree(model("stance"), "m")
    before = Path("m/model.json").read_bytes()
    cli("graph", "in.csv", "--model", "m", "--out", "m/model.json", code=2)
    assert Path("m/model.json").read_bytes() == before
