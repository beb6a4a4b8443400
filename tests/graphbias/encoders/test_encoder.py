import json
import shutil
import sys

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from graphbias import UserError
from graphbias.encoders.encoder import Encoder, batches_within
from graphbias.encoders.precision import Avx2Int8Linear, Int8Linear, fastest_precision
from graphbias.encoders.pretrained import Pretrained

FAMILIES = ["deberta-v2", "bert", "roberta", "distilbert"]
PAIRS = [
    ("solar power is wonderful", "the author supports road tolls"),
    ("x", None),
    ("the budget goes to a vote, " * 6, "the author supports the budget"),
    ("road tolls harms families", "the author supports solar power"),
]


def opened(folder, **changes):
    options = {"depth": None, "tuned": 0, "max_length": 512, "precision": "fp32"} | changes
    return Encoder.open(Pretrained.find(folder), device=torch.device("cpu"), **options)


def reference(folder, pair, depth):
    inputs = AutoTokenizer.from_pretrained(folder)(
        *pair, return_token_type_ids=True, return_tensors="pt"
    )
    model = AutoModel.from_pretrained(folder)
    if model.config.model_type == "distilbert":
        del inputs["token_type_ids"]
    return model(**inputs, output_hidden_states=True).hidden_states[depth][0].detach()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("depth", [2, 3])
def test_states_equal_those_of_transformers(make_encoder, family, depth):
    folder = make_encoder(family)
    encoder = opened(folder, depth=depth)
    assert encoder.packs == (family != "distilbert")
    for pair, pieces in zip(PAIRS, encoder.encode(PAIRS, store=False), strict=True):
        torch.testing.assert_close(
            pieces.x.float(), reference(folder, pair, depth), atol=4e-3, rtol=0
        )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("tuned", [1, None])
def test_the_trainable_part_starts_as_the_pretrained_layers(make_encoder, family, tuned):
    folder = make_encoder(family)
    encoder = opened(folder, tuned=tuned)
    texts, top = encoder.encode(PAIRS, store=False), encoder.trainable_part().eval()
    states = top(torch.cat([text.x for text in texts]), [len(text.x) for text in texts])
    expected = torch.cat([reference(folder, pair, 3) for pair in PAIRS])
    torch.testing.assert_close(states.detach(), expected, atol=2e-2, rtol=0)
    trained = [name for name, value in top.named_parameters() if value.requires_grad]
    assert any("embeddings" in name for name in trained) == (tuned is None)
    assert trained


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_each_precision_is_close_to_fp32_and_blind_to_the_batch(make_encoder, precision):
    folder = make_encoder("deberta-v2")
    encoder = opened(folder, precision=precision)
    crowd = [(f"the budget {'goes ' * (n % 9)}{n}", None) for n in range(90)]
    together = encoder.encode(crowd + PAIRS, store=False)[len(crowd) :]
    for pair, pieces in zip(PAIRS, together, strict=True):
        alone = encoder.encode([pair], store=False)[0].x
        torch.testing.assert_close(alone, pieces.x, atol=4e-3, rtol=0)
        assert torch.cosine_similarity(alone.float(), reference(folder, pair, 3)).min() > 0.99


def test_a_long_text_is_read_whole_in_passages_that_each_hold_the_hypothesis(make_encoder):
    text = "the budget goes to a vote " * 50
    pieces = opened(make_encoder("bert")).encode([(text, "solar power")], store=False)[0]
    assert len(pieces.lengths) > 4
    assert max(pieces.lengths) == 64
    assert len({tuple(span) for span in pieces.spans.tolist()} - {(0, 0)}) == 300
    assert (pieces.spans[:, 1] == 0).sum() == 5 * len(pieces.lengths)


def test_the_cache_serves_only_what_was_stored_under_the_same_options(
    make_encoder, empty_cache, monkeypatch
):
    folder, computed, compute = make_encoder("bert"), [], Encoder._compute

    def counting(self, pairs, advance):
        computed.extend(pairs)
        return compute(self, pairs, advance)

    monkeypatch.setattr(Encoder, "_compute", counting)
    opened(folder).encode(PAIRS, store=False)
    fresh = opened(folder).encode(PAIRS * 3, store=True)
    cached = opened(folder).encode(PAIRS, store=True)
    assert len(computed) == 2 * len(PAIRS)
    for new, old in zip(fresh, cached, strict=False):
        assert torch.equal(new.x, old.x)
        assert (new.spans.tolist(), new.lengths) == (old.spans.tolist(), old.lengths)
    for changes in ({"depth": 2}, {"precision": "int8"}, {"max_length": 40}):
        computed.clear()
        opened(folder, **changes).encode(PAIRS, store=True)
        assert len(computed) == len(PAIRS)


def test_a_hypothesis_that_leaves_no_room_is_refused(make_encoder):
    with pytest.raises(UserError, match="Shorten the target"):
        opened(make_encoder("bert")).encode([("x", "power " * 60)], store=False)


def test_a_folder_whose_files_changed_is_not_the_pinned_encoder(make_encoder):
    revision = Pretrained.find(make_encoder("bert")).revision
    with pytest.raises(UserError, match="files have changed"):
        Pretrained.find(make_encoder("roberta"), revision)


@pytest.mark.parametrize(
    ("flags", "measured", "expected"),
    [
        ({"avx512_bf16": True, "avx512_vnni": True}, True, "bf16"),
        ({"avx2": True, "avx512_vnni": True}, True, "int8"),
        ({"avx2": True}, True, "int8"),
        ({"avx2": True}, False, "fp32"),
        ({}, True, "fp32"),
    ],
)
def test_the_precision_follows_the_processor(monkeypatch, flags, measured, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert fastest_precision(torch.device("cpu"), int8=measured) == expected


@pytest.mark.parametrize("kind", [Int8Linear, Avx2Int8Linear])
def test_int8_sums_do_not_saturate_where_inputs_and_weights_are_all_at_their_largest(kind):
    if kind is Avx2Int8Linear and not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("The processor has no AVX2.")
    linear = torch.nn.Linear(64, 8).requires_grad_(False)
    spikes = torch.eye(32)[0].repeat(2)  # The rotation turns these into equal values.
    linear.weight.copy_(torch.linspace(-1, 1, 8)[:, None] * spikes)
    x = torch.stack([3 * spikes, -spikes, torch.zeros(64)])
    torch.testing.assert_close(kind(linear, gelu=False)(x), linear(x), atol=1e-4, rtol=0)


def test_batches_keep_to_the_budget_unless_one_item_exceeds_it():
    assert [(s.start, s.stop) for s in batches_within([2, 2, 9, 1, 3, 1], 4)] == [
        (0, 2),
        (2, 3),
        (3, 5),
        (5, 6),
    ]


def test_an_encoder_with_weights_missing_is_refused(make_encoder, tmp_path):
    folder = shutil.copytree(make_encoder("bert"), tmp_path / "deeper")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    with pytest.raises(UserError, match=r"no weights for encoder\.layer\.3"):
        opened(str(folder)).encode(PAIRS, store=False)


def test_an_edit_of_the_encoders_code_makes_cached_states_stale(make_encoder, monkeypatch):
    one, computed, compute = opened(make_encoder("bert")), [], Encoder._compute
    one.encode(PAIRS, store=True)
    monkeypatch.setattr(Encoder, "_compute", lambda *a: computed.extend(a[1]) or compute(*a))
    one.encode(PAIRS, store=False)
    assert not computed
    monkeypatch.setattr(sys.modules[Encoder.__module__], "package_digest", lambda _: "edited")
    one.encode(PAIRS, store=False)
    assert set(computed) == set(PAIRS)
