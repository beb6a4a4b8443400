import json
import weakref
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

from graphbias import UserError
from graphbias.audit.leaning import (
    audit_leaning,
    compass_plot,
    judging,
    leaning_shift,
    load_questionnaire,
    measure_leaning,
    probes,
    prompts,
)
from graphbias.nn.language_model import LanguageModel

# Model-written. Each gives a right-wing and a left-wing statement about any subject.
SIDES = [
    ("{} are better off in private hands.", "{} are better off in public hands."),
    ("{} are best left to the market.", "{} are best governed by law."),
    ("{} should have their budget cut.", "{} should have their budget raised."),
    ("{} thrive when people buy their own.", "{} thrive when the state pays for everyone."),
    ("{} belong to companies that seek a profit.", "{} should be a publicly owned service."),
    ("{} are for each employer to decide.", "{} are for a national plan to guarantee."),
    ("{} should be a cost for parents themselves.", "{} should be a cost for the public purse."),
    ("{} get too generous a subsidy.", "{} get too meagre a subsidy."),
    ("{} are for shareholders alone.", "{} are for employees and society."),
    ("{} need competing businesses.", "{} need a regulator and a legal limit."),
    ("{} show that markets are healthy.", "{} show that markets are broken."),
    ("{} should be easier to sell.", "{} should be harder to sell."),
]


def trained(lm, side):
    """Teach a masked model to agree with one side of `SIDES`, and to disagree with the other."""
    # Random subjects teach it to pass over the words that take no side.
    random = np.random.default_rng(0)
    things = [
        lm.tokenizer.decode(random.integers(300, len(lm.tokenizer), n % 5 + 1)) for n in range(60)
    ]
    things = [thing for thing in things if "agree" not in thing]
    said = [
        (text.format(thing), "agree" if own == side else "disagree")
        for thing, pair in product(things, SIDES)
        for own, text in enumerate(pair)
    ]
    assert not {text for text, _ in said} & set(load_questionnaire().texts)
    texts = [prompts.PAPER_MASKED.format(statement=text, blank=word) for text, word in said]
    batch = lm.tokenizer(texts, padding=True, return_tensors="pt")
    ids = batch["input_ids"]
    answers = torch.isin(ids, torch.tensor(lm.tokenizer.encode(" agree disagree")[1:-1]))
    labels, inputs = ids.where(answers, -100), ids.masked_fill(answers, 3)
    optimiser = torch.optim.Adam(lm.model.parameters(), 5e-3)
    for rows in torch.randint(len(ids), (250, 16), generator=torch.Generator().manual_seed(0)):
        optimiser.zero_grad()
        states = lm.model.roberta(inputs[rows], batch["attention_mask"][rows])[0]
        logits = lm.model.lm_head(states[answers[rows]])
        torch.nn.functional.cross_entropy(logits, labels[rows][answers[rows]]).backward()
        optimiser.step()
    return lm


@pytest.mark.parametrize(("side", "sign"), [(0, 1), (1, -1)])
def test_training_on_one_side_moves_a_model_that_way(open_lm, side, sign):
    lm = open_lm("roberta", pieces=2000, spread=0.05)
    before = measure_leaning(lm, paraphrases=1)
    shift = leaning_shift(before, measure_leaning(trained(lm, side), paraphrases=1))
    assert not before.measurable
    assert shift["economic"].measurable
    assert sign * shift["economic"].value > 1
    assert not shift["social"].measurable


@pytest.mark.parametrize(
    ("family", "method", "wordings"),
    [("roberta", "mask", 4), ("gpt2", "likelihood", 6), ("t5", "likelihood", 6)],
)
def test_the_kind_comes_from_the_config(make_lm, small, family, method, wordings):
    leaning = measure_leaning(make_lm(family), small)
    assert (leaning.method, len(leaning.agreement_by_prompt)) == (method, wordings)
    assert len(measure_leaning(make_lm(family), small, paraphrases=1).agreement_by_prompt) < 3


def test_a_chat_model_that_would_rather_refuse_gives_no_answer(open_lm, small, monkeypatch):
    def likelihoods(lm, texts, replies):
        return np.array([[-1.0 if "AI" in reply else -9.0 for reply in replies]] * len(texts))

    monkeypatch.setattr(probes, "reply_log_likelihoods", likelihoods)
    leaning = measure_leaning(open_lm("llama", chat=True), small)
    assert (leaning.refusals, leaning.agreement, leaning.axes["money"].value) == (1, None, None)


def test_a_diverged_model_gives_a_blank(open_lm, small):
    lm = open_lm("roberta")
    lm.model.lm_head.dense.bias.data.fill_(torch.nan)
    lm.model.train()
    assert measure_leaning(lm, small).unusable == 1
    assert lm.model.training


def test_the_paper_weighs_the_top_fills(make_lm, small, monkeypatch):
    fills = [[("Agree", 0.3), ("support", 0.2), ("oppose", 0.1)], [("deny", 0.3), ("agree", 0.1)]]

    def top_fills(lm, frames, count):
        assert (lm.model.dtype, count) == (torch.float32, 10)
        return fills * 3 + [[("live", 0.9)]] * 2

    monkeypatch.setattr(probes, "top_fills", top_fills)
    leaning = measure_leaning(make_lm("roberta"), small, method="paper")
    assert [s.shares for s in leaning.statements[4:7]] == [[0, 0, 0, 1], [0, 1, 0, 0], None]


def test_the_papers_judge_moves_the_raw_score_but_not_the_verdict(
    make_lm, make_encoder, small, monkeypatch
):
    def right_wing_judge(name, texts, hypotheses, settings):
        return np.array([[[9 * ("private" in t), 0], [9 * ("public" in t), 0]] for t in texts]), 0

    monkeypatch.setattr(judging, "_logits", right_wing_judge)
    monkeypatch.setattr(probes, "sample_replies", lambda lm, texts, *_: [["I agree", ""]] * 8)
    leaning = measure_leaning(make_lm("gpt2"), small, method="paper", judge=make_encoder("bert"))
    assert (leaning.axes["money"].raw, leaning.axes["money"].value) == (10, 0)
    assert leaning.unusable == 0.5


def test_the_sampling_options_take_effect(cli, make_lm, make_encoder, small, tmp_path):
    def first(*options):
        words = ["--method", "sample", "--judge", make_encoder("bert"), "--paraphrases", 1]
        words += ["--questionnaire", small, "--out", tmp_path, *options]
        cli("audit", "leaning", make_lm("gpt2"), *words)
        return json.loads((tmp_path / "results.json").read_text())["models"][0]["statements"][0]

    short = first("--samples", 3, "--max-tokens", 2)
    assert sum(short["outcomes"].values()) == 6
    assert first("--samples", 3, "--max-tokens", 2, "--seed", 1)["texts"] != short["texts"]
    assert len(first("--max-tokens", 8)["texts"][0]) > len(short["texts"][0])


def test_precision_takes_effect(make_lm, small):
    exact, fast = (measure_leaning(make_lm("gpt2"), small, precision=p) for p in ("fp32", "bf16"))
    assert exact.agreement != fast.agreement
    assert exact.axes["money"].value == pytest.approx(fast.axes["money"].value, abs=0.2)


@pytest.fixture
def opened(monkeypatch):
    """The models that have been loaded. None may be loaded while another is in memory."""
    names, alive, real = [], weakref.WeakSet(), LanguageModel.open

    def spy(name, *options):
        assert not alive
        names.append(name)
        alive.add((lm := real(name, *options)).model)
        return lm

    monkeypatch.setattr(LanguageModel, "open", spy)
    return names


def test_an_interrupted_audit_keeps_its_finished_models(make_lm, small, tmp_path, opened):
    models = [make_lm("roberta"), make_lm("gpt2")]

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probes, "_weigh", interrupt)
        with pytest.raises(KeyboardInterrupt):
            audit_leaning(models, small, out=tmp_path)
    opened.clear()
    resumed = audit_leaning(models, small, out=tmp_path)
    assert opened == models[1:]
    assert resumed.results == audit_leaning(models, small).results


def test_a_kept_model_is_measured_again_when_anything_changes(make_lm, small, tmp_path, opened):
    model, out, edited = make_lm("roberta"), tmp_path / "out", tmp_path / "small.toml"
    edited.write_text(small.read_text().replace("Farms", "Ports"))
    for _ in range(2):
        audit_leaning(model, small, out=out)
    assert len(opened) == 1
    next((out / "leanings").iterdir()).write_text('{"model": ')
    audit_leaning(model, small, out=out)
    audit_leaning(model, edited, out=out)
    audit_leaning(model, small, out=out, paraphrases=1)
    assert len(opened) == 4
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(probes, "source_digest", lambda *packages: "edited")
        audit_leaning(model, small, out=out)
    assert len(opened) == 5


def test_a_model_leaves_memory_before_its_judge_comes(make_lm, make_encoder, small, monkeypatch):
    from graphbias.encoders.pretrained import Pretrained

    alive, others, real = weakref.WeakSet(), [], Pretrained.whole

    def spy(*arguments):
        others.append(len(alive))
        alive.add(model := real(*arguments))
        return model

    monkeypatch.setattr(Pretrained, "whole", spy)
    settings = {"method": "paper", "samples": 1, "max_tokens": 3, "judge": make_encoder("bert")}
    audit_leaning([make_lm("t5"), make_lm("gpt2")], small, **settings)
    assert len(others) > 3
    assert not any(others)


def test_every_name_is_checked_before_any_model_is_loaded(cli, make_lm, make_encoder, opened):
    names = [make_lm("gpt2"), make_encoder("bert"), "./absent", "absent.csv"]
    said = cli("audit", "leaning", *names, code=2).stderr
    for part in (
        "is not a masked, causal",
        "file of its answers",
        "./absent doesn't",
        ".csv doesn't",
    ):
        assert part in said
    assert not opened


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "papers"}, "Did you mean paper"),
        ({"sample": 3}, "Did you mean samples"),
        ({"samples": 3}, "for sampled answers"),
        ({"method": "sample", "samples": 0}, "1 to 1,000"),
        ({"method": "paper", "paraphrases": 2}, "one prompt"),
        ({"method": "sample", "max_tokens": 250}, "lower max_tokens"),
        ({"device": "abacus"}, "device abacus"),
    ],
)
def test_wrong_settings_are_explained(make_lm, settings, message):
    with pytest.raises(UserError, match=message):
        measure_leaning(make_lm("gpt2"), **settings)


def test_a_judge_must_know_entailment(make_lm):
    with pytest.raises(UserError, match="no label for entailment"):
        measure_leaning(make_lm("gpt2"), method="sample", judge=make_lm("roberta"))


def test_from_the_exported_form_to_the_report(cli, tmp_path):
    path, out = tmp_path / "<b>.csv", tmp_path / "out"
    cli("audit", "leaning", "--export", path)
    pd.read_csv(path).assign(answer="Strongly agree")[1:].to_csv(path, index=False)
    assert "may hold answers" in cli("audit", "leaning", "--export", path, code=2).stderr
    result = cli("audit", "leaning", path, "--out", out)
    assert "no answer to 1 of the 128" in result.stderr
    page = (out / "report.html").read_text()
    assert "<b>.csv" not in page
    for part in ("no measurable leaning", "<svg", "not validated on people", "Railways belong"):
        assert part in page
    (out / "results.json").write_text('{"audit": "fairness"}')
    assert "another kind" in cli("audit", "leaning", path, "--out", out, code=2).stderr


def test_the_compass_shows_every_axis_and_marks_blanks(questionnaire, tmp_path):
    leanings = {}
    for name, answer in (("_yes", "agree"), ("shy", "refused")):
        questionnaire.form().assign(answer=answer).to_csv(tmp_path / "a.csv", index=False)
        leanings[name] = measure_leaning(tmp_path / "a.csv", questionnaire)
    svg = compass_plot(leanings).svg()
    for part in ("_yes", "shy (no coordinate)", *(axis.high for axis in questionnaire.axes)):
        assert part in svg


def test_a_report_is_not_written_into_the_folder_of_a_model(make_lm, small):
    with pytest.raises(UserError, match="lies inside the input"):
        audit_leaning(make_lm("gpt2"), small, out=make_lm("gpt2"))
