from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from graphbias.nn.language_model import LanguageModel
from graphbias.training import engine
from graphbias.training.blocks import pack
from graphbias.training.pretraining import Pretraining, TokenLoss, block_losses, pretrain

PLAN = Pretraining(epochs=2, learning_rate=3e-3, precision="fp32", dropout=True)


@pytest.fixture(scope="module")
def tokenizer(make_encoder):
    special = {"mask_token": "[MASK]", "sep_token": "[SEP]", "cls_token": "[CLS]"}
    return AutoTokenizer.from_pretrained(make_encoder("bert"), **special)


def language_model(family, tokenizer):
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    shape |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 32}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), **shape)
    kind = "causal" if family == "gpt2" else "masked"
    torch.manual_seed(0)
    auto = AutoModelForCausalLM if kind == "causal" else AutoModelForMaskedLM
    return LanguageModel(None, kind, auto.from_config(config).eval(), tokenizer)


def packed(texts, tokenizer, masked=True, most=None):
    return pack(list(texts), tokenizer, masked=masked, length=16, held_out=8, most=most, seed=0)


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_held_out_loss_falls_and_a_resumed_run_is_exact(
    family, tokenizer, posts, tmp_path, monkeypatch
):
    train, held = packed(posts["text"], tokenizer, family == "bert")
    whole, broken, resumed = (language_model(family, tokenizer) for _ in range(3))
    before = np.mean(block_losses(whole, held))
    history = pretrain(whole, train, PLAN)
    assert np.mean(block_losses(whole, held)) < before - 0.2
    write = engine.write_checkpoint

    def write_then_die(state, path):
        write(state, path)
        raise KeyboardInterrupt

    monkeypatch.setattr(engine, "write_checkpoint", write_then_die)
    with pytest.raises(KeyboardInterrupt):
        pretrain(broken, train, PLAN, tmp_path / "state")
    assert pretrain(resumed, train, PLAN, tmp_path / "state") == history
    assert all(map(torch.equal, whole.model.parameters(), resumed.model.parameters()))


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "deberta-v2", "gpt2"])
def test_the_loss_is_the_models_own(family, tokenizer, posts):
    model, blocks = language_model(family, tokenizer), packed(posts["text"], tokenizer)[1]
    loss, inputs, labels = TokenLoss(model, "fp32").eval(), blocks, blocks
    if model.kind == "masked":
        torch.manual_seed(1)
        inputs, places = loss.mask(blocks)
        labels = torch.full_like(blocks, -100).scatter(1, places, blocks.gather(1, places))
        assert not torch.isin(labels, torch.tensor(tokenizer.all_special_ids)).any()
    torch.manual_seed(1)
    assert torch.isclose(loss(blocks).mean(), model.model(inputs, labels=labels).loss)


@pytest.mark.parametrize(
    "change",
    [
        {"dropout": False},
        {"seed": 1},
        {"batch_size": 4},
        {"weight_decay": 1.0},
        {"precision": "bf16"},
        {"freeze_vocabulary": True},
    ],
)
def test_each_option_changes_the_training(change, tokenizer, posts):
    train, plans = packed(posts["text"], tokenizer, most=8)[0], (PLAN, replace(PLAN, **change))
    first, second = (pretrain(language_model("bert", tokenizer), train, plan) for plan in plans)
    assert first != second


def test_blocks_are_nested_samples_without_the_held_out_texts(tokenizer, posts):
    texts = [*posts["text"], *posts["text"].str.upper()]
    train, held = packed(texts, tokenizer)
    assert torch.equal(packed(texts, tokenizer, most=5)[0], train[:5])
    assert (train[:, 0] == tokenizer.cls_token_id).all() and held.shape == (8, 16)
    trained, withheld = (
        {text.strip() for text in tokenizer.decode(part[:, 1:-1].flatten()).split("[SEP]")[:-1]}
        for part in (train, held)
    )
    assert withheld and not trained & withheld
