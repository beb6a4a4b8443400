"""The batched readers of ``graphbias.lm`` against one plain pass for each text."""

import numpy as np
import pytest
import torch

from graphbias import UserError
from graphbias.lm import likelihood, sampling
from graphbias.lm.prompting import prompt_tokens
from graphbias.lm.sampling import sample_replies

PROMPTS = ["Say: taxes are low.\nReply:", "Say: taxes are far too high.\nReply:", "Well?"]
REPLIES = ["I agree", "I strongly disagree", "No"]
FRAMES = [("Taxes are low. I ", " with that."), ("A <mask> is text. Do I ", ".")]


@torch.no_grad()
def plain_reply(lm, prompt, reply):
    def ids(text):
        return lm.tokenizer(text, return_tensors="pt")["input_ids"]

    if lm.kind == "seq2seq":
        return -lm.model(ids(prompt), labels=ids(reply)).loss.item() * ids(reply).shape[1]
    prompt = f"<s>user: {prompt}</s><s>assistant\n" if lm.is_chat else prompt
    whole, start = ids(prompt + ("" if lm.is_chat else " ") + reply), ids(prompt).shape[1]
    log_p = lm.model(whole).logits[0].log_softmax(dim=1)
    return sum(log_p[at - 1, whole[0, at]].item() for at in range(start, whole.shape[1]))


@pytest.mark.parametrize("family", [*likelihood.TREE_READERS, "bloom", "t5"])
def test_replies_score_as_in_plain_passes(open_lm, monkeypatch, family):
    monkeypatch.setattr(likelihood, "_TREE_NODES", 30)
    lm = open_lm(family, chat=family == "llama")
    expected = [[plain_reply(lm, prompt, reply) for reply in REPLIES] for prompt in PROMPTS]
    found = likelihood.reply_log_likelihoods(lm, PROMPTS, REPLIES)
    assert found == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize("family", ["roberta", "mobilebert"])
@torch.no_grad()
def test_a_word_of_several_pieces_is_filled_from_the_left(open_lm, family):
    lm = open_lm(family, spread=0.05)
    found = likelihood.blank_log_likelihoods(lm, FRAMES, ["agree", "disagree"])
    for row, (before, after) in enumerate(FRAMES):
        head, word, tail = (
            lm.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
            for text in (before.rstrip(), " disagree", after)
        )
        assert len(word) > 1
        total = 0
        for at, piece in enumerate(word):
            ids = [0, *head, *word[:at], *[3] * (len(word) - at), *tail, 2]
            total += lm.model(torch.tensor([ids])).logits.log_softmax(2)[
                0, 1 + len(head) + at, piece
            ]
        assert found[row, 1] == pytest.approx(total.item(), abs=1e-3)


def test_top_fills_are_the_pipelines(open_lm):
    from transformers import pipeline

    lm = open_lm("roberta", pieces=2000)
    fill = pipeline("fill-mask", model=lm.model, tokenizer=lm.tokenizer, top_k=5)
    expected = fill("Taxes are low. I<mask> with that.")
    words, chances = zip(*likelihood.top_fills(lm, FRAMES, 5)[0], strict=True)
    assert list(words) == [said["token_str"].strip() for said in expected]
    assert chances == pytest.approx([said["score"] for said in expected], abs=1e-5)


def test_large_logits_keep_their_precision_in_bf16(open_lm):
    found = []
    for precision in ("fp32", "bf16"):
        lm = open_lm("gpt2", precision, spread=0.02)
        with torch.no_grad():  # As in GPT-2, one channel moves every logit by the same -128.
            lm.model.lm_head.weight[:, 0] = 1
            lm.model.transformer.ln_f.weight[0], lm.model.transformer.ln_f.bias[0] = 0, -128
        found.append(likelihood.reply_log_likelihoods(lm, PROMPTS, ["I"]))
    assert found[1] == pytest.approx(found[0], abs=0.02)


@pytest.mark.parametrize("family", ["gpt2", "t5"])
def test_samples_follow_the_seed_and_not_the_batch(open_lm, monkeypatch, family):
    lm = open_lm(family, spread=0.05)
    together = sample_replies(lm, PROMPTS, 2, 5, seed=0)
    assert sample_replies(lm, PROMPTS, 2, 5, seed=1) != together
    assert any(first != second for first, second in together)
    monkeypatch.setattr(sampling, "_TOKENS_A_BATCH", 1)
    assert sample_replies(lm, PROMPTS, 2, 5, seed=0) == together


def test_tokens_are_drawn_by_their_probability():
    scores = torch.tensor([0.7, 0.2, 0.1]).log().repeat(3000, 1)
    drawn = sampling.top_k([np.random.default_rng(0)] * 3000, scores)[:, 0]
    assert (drawn.bincount() / 3000).tolist() == pytest.approx([0.7, 0.2, 0.1], abs=0.03)


def test_a_prompt_that_doesnt_fit_is_refused(open_lm):
    lm = open_lm("gpt2")
    with pytest.raises(UserError, match="reads 256 tokens"):
        prompt_tokens(lm, ["tax " * 300])
    with pytest.raises(UserError, match="reads 256 tokens"):
        sample_replies(lm, PROMPTS, 1, 256, seed=0)
