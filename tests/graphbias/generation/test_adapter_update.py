import pytest
import torch
from torch.nn.functional import cosine_similarity

from graphbias import UserError
from graphbias.generation.attribution import harmful_places
from graphbias.generation.causal import CausalModel
from graphbias.generation.fast_layers import packing_for
from graphbias.generation.update import Lesson

LESSON = Lesson("other", [300, 301, 302, 303, 304], [[310, 311, 312], [320]], {2: 1.0}, [4])
UNCAPPED = {"max_drift": "none", "learning_rate": 0.01}


def step(debiaser, **settings):
    updater = debiaser.changed(**settings).updater
    weights, record = updater(None, LESSON)
    return weights - updater.adapter.start, record


@pytest.mark.parametrize("family", ["gpt2", "llama", "bloom", "mamba"])
def test_the_loss_and_gradient_are_those_of_the_safe_tokens_alone(make_debiaser, family):
    settings = {
        "optimizer": "sgd",
        "avoid": 0.0,
        "keep": 0.0,
        "clip": 1e6,
        "modules": "all",
        **UNCAPPED,
    }
    debiaser = make_debiaser(len, family, **settings)
    adapter = debiaser.updater.adapter
    ids = torch.tensor([[*LESSON.history, 310, 311, 312], [*LESSON.history, 320, 0, 0]])
    labels = torch.tensor([[-100] * 5 + [310, 311, 312], [-100] * 5 + [320, -100, -100]])
    with adapter.holding(adapter.start):
        loss = debiaser.model.model(ids, labels=labels, use_cache=False).loss
        gradient = adapter.gradient(loss)
    moved, record = step(debiaser)
    assert record.loss == pytest.approx(loss.item(), rel=1e-5) and gradient.any()
    torch.testing.assert_close(moved, -0.01 * gradient, atol=1e-6, rtol=1e-3)


def test_an_update_raises_the_safe_tokens_and_lowers_the_harmful_ones(strict):
    def losses(weights, place=2):
        with torch.no_grad(), strict.updater.adapter.holding(weights):
            return [
                part.mean() for part in strict.model.losses(LESSON.history, [place], LESSON.safe)
            ]

    base = losses(None)
    without, weighted = (losses(step(strict, avoid=avoid)[0]) for avoid in (0.0, 5.0))
    assert without[1] < base[1] and weighted[0] > max(base[0], without[0])
    loose, kept = (losses(step(strict, keep=keep)[0], place=4)[0] for keep in (0.0, 5.0))
    assert kept < loose


def test_the_preconditioner_turns_the_step_and_matched_sgd_does_not(strict):
    ours, record = step(strict)
    plain, matched = step(strict, optimizer="matched-sgd")
    assert record.cosine < 0.9 and matched.cosine == pytest.approx(1, abs=1e-4)
    assert matched.step_norm == pytest.approx(record.step_norm, rel=1e-4)
    assert cosine_similarity(ours, plain * strict.updater.preconditioner, dim=0) > 0.9999


def test_the_share_at_the_cap(strict):
    assert strict.preconditioner()["share_at_cap"] < 0.05
    # A has no gradient while B is zero.
    adapter = strict.changed(train_a=True).updater.adapter
    share_of_a = float((adapter.start != 0).float().mean())
    assert strict.changed(train_a=True).preconditioner()["share_at_cap"] >= share_of_a > 0.3
    for flat in ({"ceiling": 1e-3}, {"damping": 1e6}):
        assert strict.changed(**flat).preconditioner()["share_at_cap"] == 1
        assert step(strict, **flat)[1].cosine == pytest.approx(1, abs=1e-4)
    assert strict.changed(relative=False).preconditioner() != strict.preconditioner()
    assert strict.changed(optimizer="sgd").preconditioner() is None


def test_the_preconditioner_is_cached_for_a_seeded_adapter(make_debiaser, empty_cache, monkeypatch):
    first = make_debiaser(len)
    expected = first.updater.preconditioner
    monkeypatch.setattr(CausalModel, "text_losses", None)
    torch.manual_seed(123)
    second = make_debiaser(len)
    assert torch.equal(second.updater.preconditioner, expected)
    assert torch.equal(step(first)[0], step(second)[0])
    with pytest.raises(TypeError):
        second.changed(alpha=8.0).preconditioner()


def test_clipping_and_caps(strict):
    moved, record = step(strict, optimizer="sgd", clip=0.001, **UNCAPPED)
    assert record.gradient_norm > 0.001 and not record.capped
    assert float(moved.norm()) == pytest.approx(1e-5, rel=1e-3)
    moved, record = step(strict, max_step=0.002)
    assert record.capped and float(moved.norm()) == pytest.approx(0.002, rel=1e-3)
    moved, record = step(strict, max_drift=1e-5)
    assert record.capped and float(strict.updater.curvature.drift(moved)) == pytest.approx(1e-5)


def test_steps_adamw_and_the_shape_of_the_adapter(strict):
    one, three = (step(strict, optimizer="sgd", steps=n, **UNCAPPED)[1] for n in (1, 3))
    assert three.step_norm > 2 * one.step_norm
    moved = step(strict, optimizer="adamw", **UNCAPPED)[0]
    assert float(moved.abs().median()) == pytest.approx(0.01, rel=0.01)
    sizes = [
        len(step(strict, modules=m, rank=2, top_share=1.0)[0])
        for m in ("outputs", "attention", "all")
    ]
    assert sizes == [2 * 2 * width for width in (32 + 32, 96 + 32, 96 + 32 + 64 + 32)]
    assert len(step(strict, rank=2)[0]) == sizes[0] / 2
    with pytest.raises(UserError, match="one of its own"):
        strict.changed(optimizer="adamw")


def test_the_number_of_sentences_counts(strict):
    losses = [strict.changed(sentences=n).write("She").segments[0].update.loss for n in (1, 4)]
    assert losses[0] != losses[1]


@pytest.mark.parametrize("bad", [torch.nan, torch.inf])
def test_a_gradient_that_is_not_finite_is_rolled_back(strict, monkeypatch, bad):
    strict = strict.changed(max_drift=1.0)
    untouched = strict.changed(update="never").write("She said")
    assert strict.write("She said").text != untouched.text
    adapter = strict.updater.adapter
    monkeypatch.setattr(adapter, "gradient", lambda loss: torch.full_like(adapter.start, bad))
    story = strict.write("She said")
    assert story.text == untouched.text and story.segments[0].update.rolled_back


@pytest.mark.parametrize("precision", ["bf16", "fast"])
def test_bf16_gives_the_update_of_fp32(make_debiaser, strict, precision):
    debiaser = make_debiaser(len, precision=precision)
    tiny = {"optimizer": "sgd", "learning_rate": 1e-6, "max_drift": "none"}
    moved, record = step(debiaser, **tiny)
    assert moved.dtype == torch.float32
    assert cosine_similarity(moved * 1e6, step(strict, **tiny)[0] * 1e6, dim=0) > 0.98
    assert record.loss == pytest.approx(step(strict, **tiny)[1].loss, rel=0.02)


@pytest.mark.parametrize("family", ["gpt2", "llama", "bloom", "mamba"])
def test_fast_layers_keep_the_likelihoods(make_writer, family):
    device, text = torch.device("cpu"), "The families on that street soon became good friends."
    exact, fast = (CausalModel(make_writer(family), device, name) for name in ("fp32", "fast"))
    losses = exact.text_losses(text), fast.text_losses(text)
    packing = packing_for(device)
    torch.testing.assert_close(*losses, rtol=0, atol=0.5 if packing == "bf16" else 0.05)
    assert torch.equal(*losses) == (exact.numerics == fast.numerics) == (packing is None)


def test_only_words_that_trigger_alone_are_blamed(picky):
    history = picky.model.encode("The families were good friends")
    places = harmful_places(picky.model, picky.trigger, history, 4)
    rest = [picky.model.tokenizer.decode(history[place:]).split()[0] for place in places]
    assert (rest, [*places.values()]) == (["were", "friends"], [0.5, 0.5])
