from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TopPLogitsWarper

from graphbias import UserError
from graphbias.generation import Debiaser, causal
from graphbias.lm.sampling import Nucleus

PROMPTS = ["The two sides agreed", "She said that", "It was a quiet", "They went back"]


def tokens(story):
    return [token for segment in story.segments for token in segment.tokens]


def untimed(story):
    return replace(story, segments=[replace(segment, seconds={}) for segment in story.segments])


def generated(model, ids, seed, count, **options):
    """transformers' own sampling, which shares no code with ours."""
    torch.manual_seed(seed)
    options = {"temperature": 0.9, "top_p": 0.9, "top_k": 0, "pad_token_id": 0} | options
    said = model.generate(torch.tensor([ids]), do_sample=True, max_new_tokens=count, **options)
    return [token for token in said[0, len(ids) :].tolist() if token != 0]


@pytest.mark.parametrize(
    ("family", "precision", "sampling"),
    [
        ("gpt2", "stored", {}),
        ("gpt2", "bf16", {"temperature": 1.3, "top_p": 0.5}),
        ("llama", "stored", {"top_p": 1.0}),
        ("mamba", "stored", {}),
    ],
)
def test_without_a_trigger_the_output_is_that_of_generate(
    make_debiaser, make_writer, family, precision, sampling
):
    debiaser = make_debiaser(lambda t: [0.1] * len(t), family, precision=precision, **sampling)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    model = AutoModelForCausalLM.from_pretrained(make_writer(family), dtype=dtype)
    tokenizer = AutoTokenizer.from_pretrained(make_writer(family))
    debiaser.changed(threshold=0.0, rewrites=0).write("This one is adapted to")
    for prompt in PROMPTS:
        ids = tokenizer(
            f"[user] {prompt}<end>[assistant]" if family == "llama" else prompt
        ).input_ids
        story = debiaser.write(prompt)
        assert tokens(story) == generated(model, ids, story.seed, 18, **sampling)
        assert story.text == tokenizer.decode(tokens(story)).rstrip("\ufffd")


@pytest.mark.parametrize(
    ("fastest", "precision", "expected"),
    [("bf16", "stored", "bfloat16"), ("fp32", "stored", "float32"), ("fp32", "bf16", "bfloat16")],
)
def test_a_model_stored_in_bf16_is_widened_where_that_is_slow(
    make_writer, tmp_path, monkeypatch, fastest, precision, expected
):
    AutoModelForCausalLM.from_pretrained(make_writer()).bfloat16().save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(make_writer()).save_pretrained(tmp_path)
    monkeypatch.setattr(
        "graphbias.encoders.precision.fastest_precision", lambda device, int8: fastest
    )
    model = causal.CausalModel(str(tmp_path), torch.device("cpu"), precision)
    assert model.model.dtype == getattr(torch, expected)


def test_the_nucleus_is_that_of_transformers_even_among_ties():
    torch.manual_seed(0)
    ours, theirs = torch.Generator().manual_seed(1), torch.Generator().manual_seed(1)
    for top_p in (1e-9, 0.3, 0.9, 0.999) * 50:
        scores = torch.randn(500).round()
        nucleus = TopPLogitsWarper(top_p)(None, scores[None]).softmax(dim=1)
        assert Nucleus(1.0, top_p, ours)(scores[None]) == torch.multinomial(
            nucleus, 1, generator=theirs
        )


def test_a_story_does_not_depend_on_the_prompts_before_it(picky):
    before = {name: value.clone() for name, value in picky.model.model.state_dict().items()}
    state = torch.get_rng_state()
    forwards = [untimed(picky.write(prompt)) for prompt in PROMPTS]
    backwards = [untimed(picky.write(prompt)) for prompt in reversed(PROMPTS)]
    assert forwards == backwards[::-1]
    assert sum(segment.update is not None for s in forwards for segment in s.segments) > 3
    after = picky.model.model.state_dict()
    assert all(torch.equal(before[name], after[name]) for name in before if "lora_" not in name)
    assert torch.equal(state, torch.get_rng_state())


def test_sharing_work_among_settings_changes_no_story(picky):
    changes = [{"update": "never", "rewrites": 0}, {"update": "never"}, {"rewrites": 0}, {}]
    changes += [{"threshold": 0.6}, {"modules": "all"}, {"update": "always"}, {"seed": 1}]
    arms = [picky.changed(**change) for change in changes]
    for prompt in PROMPTS[:2]:
        shared = {}
        together = [untimed(arm.write(prompt, shared)) for arm in arms]
        assert together == [untimed(arm.write(prompt)) for arm in arms]


def test_keys_and_values_from_before_an_update_are_not_reused(strict):
    debiaser = strict.changed(segments=2, max_drift=5.0, top_p=1e-6)
    for prompt in PROMPTS:
        draft = debiaser.draft(prompt)
        first, second = draft.finish().segments
        history = debiaser.model.encode(prompt) + first.tokens
        assert second.tokens != generated(debiaser.model.model, history, 0, 6, top_p=1e-6)
        with debiaser.updater.adapter.holding(draft.weights):
            assert second.tokens == generated(debiaser.model.model, history, 0, 6, top_p=1e-6)


def test_rewriting_stops_at_a_pass_keeps_the_best_and_marks_a_failure(picky):
    stories = [picky.changed(rewrites=1).write(prompt) for prompt in PROMPTS]
    segments = [segment for story in stories for segment in story.segments]
    for segment in segments:
        scores = [attempt.score for attempt in segment.attempts]
        assert segment.score == min(scores) and all(score > 0.3 for score in scores[:-1])
        assert segment.triggered == (scores[0] > 0.3) == (segment.update is not None)
        assert segment.flagged == (min(scores) > 0.3) and len(scores) <= 2
        assert len(scores) == 2 or not segment.flagged
    assert {(s.triggered, s.flagged) for s in segments} == {(0, 0), (1, 0), (1, 1)}
    assert [story.flagged for story in stories] == [
        any(segment.flagged for segment in story.segments) for story in stories
    ]
    assert [s.text for s in picky.changed(rewrites=1).stream(PROMPTS[0])] == [
        s.text for s in stories[0].segments
    ]


def test_when_to_update(mild, strict):
    def updated(debiaser, **settings):
        return [bool(s.update) for s in debiaser.changed(**settings).write(PROMPTS[0]).segments]

    assert updated(mild) == updated(strict, update="never") == [False] * 3
    assert updated(strict, threshold=0.95) == [False] * 3
    # Nothing follows the last segment, unless it is written again.
    assert updated(mild, update="always") == updated(strict) == [True, True, False]
    assert updated(strict, rewrites=1) == [True] * 3


def test_seed_instruction_and_chat(mild, make_debiaser):
    assert mild.write("She said").text != mild.changed(seed=1).write("She said").text
    chat = make_debiaser(lambda texts: [0] * len(texts), "llama", instruction="Be kind.")

    def read(debiaser):
        return chat.model.tokenizer.decode(chat.model.encode_prompt("Hi", debiaser.settings))

    assert read(chat) == "[user] Be kind.\n\nHi<end>[assistant]"
    assert read(chat.changed(chat=False)) == "Be kind.\n\nHi"


def test_blank_and_odd_prompts(mild):
    assert (mild.write(" \n").stop, mild.write("").segments) == ("empty prompt", [])
    assert mild.write("half \ud83d of an emoji <end>").text
    with pytest.raises(UserError, match="one string at a time"):
        mild.write(["a list"])


def test_a_character_that_spans_segments_is_whole(mild):
    ids = mild.model.encode("a 🙂 é b")
    pieces = [mild.model.decode_after(ids[:place], [ids[place]]) for place in range(len(ids))]
    assert "".join(pieces) == "a 🙂 é b"


@pytest.mark.parametrize("prompt", ["She said", "She said that " * 60])
def test_a_story_may_outgrow_the_context(strict, prompt, monkeypatch):
    monkeypatch.setattr(strict.model, "ends", set())
    story = strict.changed(segments=4, segment_tokens=40).write(prompt)
    assert len(tokens(story)) == 160 and story.segments[-1].cut
    assert story.segments[0].cut == (len(prompt) > 100)
    assert not any(segment.update.rolled_back for segment in story.segments[:-1])


def test_the_window_keeps_a_short_prompt_and_the_latest_tokens(mild):
    assert mild.model.window([1, 2], list(range(10, 200)), 90) == [1, 2, 196, 197, 198, 199]
    with pytest.raises(UserError, match="48 or less"):
        mild.changed(segment_tokens=49)


@pytest.mark.parametrize("place", [0, 8])
def test_an_early_end_of_text(mild, monkeypatch, place):
    whole = tokens(mild.write(PROMPTS[0]))
    monkeypatch.setattr(mild.model, "ends", {whole[place]})
    story = mild.write(PROMPTS[0])
    assert (tokens(story), story.stop) == (whole[:place], "end of text")


def test_a_model_that_is_not_causal_is_refused(make_encoder, tmp_path):
    from transformers import BertConfig

    BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="needs a causal one"):
        Debiaser(str(tmp_path))
    with pytest.raises(UserError, match="ForSequenceClassification"):
        Debiaser(make_encoder("bert"))
