import json
import shutil

import numpy as np
import pytest
import torch

from graphbias.lm.text_scorer import TextScorer

TEXTS = ["solar power is wonderful " * (n % 5 + 1) + str(n) for n in range(20)]


def scorer(folder):
    return TextScorer(str(folder), torch.device("cpu"), "fp32")


def test_batched_pairs_score_as_they_do_alone(make_encoder):
    score, pairs = scorer(make_encoder("bert")), TEXTS[::-1]
    alone = [score([text], [pair])[0] for text, pair in zip(TEXTS, pairs, strict=True)]
    assert score(TEXTS, pairs) == pytest.approx(np.array(alone), abs=1e-5)
    assert score(TEXTS, pairs) != pytest.approx(score(TEXTS), abs=1e-3)
    assert score(["solar power " * 500]).shape == (1, 2)


def test_the_activation_is_the_one_it_was_trained_with(make_encoder, tmp_path):
    def scores(problem):
        folder = shutil.copytree(make_encoder("bert"), tmp_path / str(problem))
        config = json.loads((folder / "config.json").read_text()) | {"problem_type": problem}
        (folder / "config.json").write_text(json.dumps(config))
        return scorer(folder)(TEXTS)

    logits = torch.tensor(scores("regression"))
    assert scores("multi_label_classification") == pytest.approx(logits.sigmoid().numpy())
    assert scores(None) == pytest.approx(logits.softmax(dim=1).numpy())


@pytest.mark.parametrize("padding", [None, 0, 1])
def test_a_decoder_scores_its_last_token_whatever_its_config_pads_with(
    make_encoder, tmp_path, padding
):
    folder = shutil.copytree(make_encoder("gpt2"), tmp_path / "decoder")
    changes = {"config": {"pad_token_id": padding}, "tokenizer_config": {"padding_side": "left"}}
    for name, change in changes.items():
        path = folder / f"{name}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    score = scorer(folder)
    assert score(TEXTS) == pytest.approx(np.array([score([text])[0] for text in TEXTS]), abs=1e-5)


def test_a_text_is_cut_to_the_positions_that_roberta_really_has(make_encoder):
    assert scorer(make_encoder("roberta"))(["solar power \ud83d" * 500]).shape == (1, 2)
