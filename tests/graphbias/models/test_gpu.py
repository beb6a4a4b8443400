import pytest
import torch

import graphbias
from graphbias import BiasDetector, StanceClassifier

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def agrees_with_the_processor(model, rows, folder):
    assert model.featurizer_.numerics["device"] == "cuda"
    model.save(folder)
    exact = graphbias.load(folder, device="cpu", precision="fp32")
    on_gpu = graphbias.load(folder, precision="fp32")
    assert on_gpu.predict_proba(rows) == pytest.approx(exact.predict_proba(rows), abs=0.02)
    assert (model.predict(rows) == exact.predict(rows)).mean() > 0.9
    assert model.score(rows, rows["label"]) > 0.7


@pytest.mark.parametrize("tune_layers", [0, 1, "all"])
def test_a_stance_model_trains_on_the_gpu(tiny, posts, tmp_path, tune_layers):
    model = StanceClassifier(**tiny, tune_layers=tune_layers)
    model.fit(posts, posts["label"], unlabeled=posts, checkpoints=tmp_path)
    agrees_with_the_processor(model, posts, tmp_path / "model")


@pytest.mark.parametrize("gnn", ["interactive", "rgcn", "gat", "hgt"])
def test_each_gnn_trains_on_the_gpu_and_can_be_continued(tiny, posts, tmp_path, gnn):
    model = StanceClassifier(**tiny, gnn=gnn, transforms="target,lexicon,mentions,negation")
    agrees_with_the_processor(model.fit(posts, posts["label"]), posts, tmp_path / "model")
    more = StanceClassifier(start=tmp_path / "model").fit(posts[:12], posts["label"][:12])
    agrees_with_the_processor(more, posts, tmp_path / "more")


def test_a_bias_model_trains_on_the_gpu(tiny, sentences, tmp_path):
    model = BiasDetector(**tiny)
    model.fit(sentences, sentences["label"], types=sentences["type"], cues=sentences["cues"])
    agrees_with_the_processor(model, sentences, tmp_path / "model")
