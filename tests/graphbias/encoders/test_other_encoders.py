"""Encoders that run through their own forward pass, decoders among them."""

import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from graphbias import UserError
from graphbias.encoders.encoder import Encoder
from graphbias.encoders.pretrained import Pretrained

ENCODERS = ["albert", "distilbert", "electra", "modernbert", "mpnet"]
DECODERS = ["gpt2", "qwen3"]
PAIR = ("solar power is wonderful", "the author supports road tolls")
CROWD = [(f"the budget {'goes ' * (n % 23)}{n}", None) for n in range(40)]


@pytest.fixture(scope="module")
def make(make_encoder, tmp_path_factory):
    @cache
    def made(family):
        tokenizer = AutoTokenizer.from_pretrained(make_encoder("bert"))
        shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
        shape |= {"vocab_size": len(tokenizer), "max_position_embeddings": 66, "pad_token_id": 1}
        shape |= {"intermediate_size": 64, "num_key_value_heads": 2, "initializer_range": 0.1}
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        AutoModel.from_config(AutoConfig.for_model(family, **shape)).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return made


def opened(folder, **changes):
    options = {"depth": None, "tuned": 0, "max_length": 512, "precision": "fp32"} | changes
    return Encoder.open(Pretrained.find(str(folder)), device=torch.device("cpu"), **options)


def states(encoder, *pairs):
    return encoder.encode(pairs, store=False)[0].x.float()


@torch.no_grad()
def reference(folder, texts, depth):
    model = AutoModel.from_pretrained(folder)
    segments = getattr(model.config, "type_vocab_size", 0) > 1
    tokenizer = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(*texts, return_token_type_ids=segments, return_tensors="pt")
    return model(**inputs, output_hidden_states=True).hidden_states[depth][0]


@pytest.mark.parametrize("family", ENCODERS + DECODERS)
@pytest.mark.parametrize("depth", [1, 3])
def test_the_states_are_the_models_own_and_no_deeper_layer_runs(make, family, depth):
    folder, ran = make(family), []
    with torch.nn.modules.module.register_module_forward_hook(
        lambda module, *_: ran.append(type(module).__name__)
    ):
        found = states(opened(folder, depth=depth), PAIR)
    assert sum(name.endswith(("Layer", "Block")) for name in ran) == depth
    expected = reference(folder, [f"{PAIR[1]} {PAIR[0]}"] if family in DECODERS else PAIR, depth)
    if family in DECODERS:
        expected[0] = expected[-1]
    torch.testing.assert_close(found, expected, atol=4e-3, rtol=1e-3)


@pytest.mark.parametrize("family", ENCODERS + DECODERS)
def test_bf16_is_used_when_asked_and_is_blind_to_the_batch(make, family):
    exact, fast = (opened(make(family), precision=name) for name in ("fp32", "bf16"))
    alone = states(fast, PAIR)
    assert fast.precision == "bf16"
    assert (alone - states(exact, PAIR)).abs().max() > 4e-3
    assert torch.cosine_similarity(alone, states(exact, PAIR)).min() > 0.99
    assert torch.equal(alone, states(fast, PAIR, *CROWD))


@pytest.mark.parametrize("family", ["gpt2", "deberta-v2"])
def test_tuning_in_bf16_keeps_the_weights_in_fp32(make_encoder, family):
    found = []
    for precision in ("fp32", "bf16"):
        encoder = opened(make_encoder(family), tuned=None, precision=precision)
        [text], top = encoder.encode([PAIR], store=False), encoder.trainable_part()
        found.append(top.eval()(text.x, text.lengths))
        top.train()(text.x, text.lengths).square().sum().backward()
        assert {w.grad.dtype for w in top.parameters() if w.grad is not None} == {torch.float32}
    assert not torch.allclose(*found, atol=1e-3)
    assert torch.cosine_similarity(*found).min() > 0.99


def test_int8_is_refused_where_it_cannot_run(make):
    with pytest.raises(UserError, match="distilbert model, and int8"):
        opened(make("distilbert"), precision="int8")


def test_layers_that_share_their_weights_are_tuned_all_together_or_not_at_all(make):
    with pytest.raises(UserError, match="share their weights"):
        opened(make("albert"), tuned=1).trainable_part()
    assert all(
        w.requires_grad for w in opened(make("albert"), tuned=3).trainable_part().parameters()
    )


@pytest.mark.parametrize("family", DECODERS)
def test_every_word_of_a_decoder_sees_the_target(make, family):
    text = "the budget goes to a vote " * 30
    pairs = [(text, "solar power"), (text, "road tolls")]
    first, second = opened(make(family)).encode(pairs, store=False)
    words = first.spans[:, 1] > 0
    assert len({tuple(span) for span in first.spans[words].tolist()}) == 180
    assert max(first.lengths) == 64
    assert (first.x != second.x).any(dim=1)[words].all()
    for x, in_text in zip(
        first.x.split(first.lengths), torch.tensor(words).split(first.lengths), strict=True
    ):
        assert torch.equal(x[0], x[-1])
        assert not in_text[0]


def test_a_stored_models_encoder_computes_as_it_was_trained(make, empty_cache):
    encoder = opened(make("gpt2"), precision="bf16")
    encoder.encode([PAIR], store=True)
    opened(make("gpt2")).encode([PAIR], store=True)
    expected = reference(make("gpt2"), PAIR, 3)
    torch.testing.assert_close(states(encoder.as_format_2(), PAIR), expected, atol=4e-3, rtol=0)
    top = opened(make("albert"), tuned=1).as_format_2().trainable_part()
    assert not any(weight.requires_grad for weight in top.parameters())
    whole = opened(make("distilbert"), depth=1, tuned=None).as_format_2().trainable_part()
    assert any(".layer.2." in name for name in whole.state_dict())


def test_threads_share_a_tokenizer(make_encoder):
    encoder, pairs = opened(make_encoder("bert"), tuned=None), [("goes " * 300, "solar power")] * 9
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: encoder.encode(pairs, store=False), range(200))
    assert {max(text.lengths) for run in runs for text in run} == {64}


@pytest.mark.parametrize(
    "family", ["bert", "roberta", "deberta-v2", "albert", "gpt2", "qwen3", "t5"]
)
def test_a_folder_without_tokenizer_files_is_refused(tmp_path, family):
    AutoConfig.for_model(family).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="has no tokenizer files"):
        Pretrained.find(str(tmp_path)).tokenizer()


def test_a_tokenizer_that_comes_only_as_sentencepiece_reads_words(make_encoder, posts, tmp_path):
    import sentencepiece

    folder = shutil.copytree(make_encoder("deberta-v2"), tmp_path / "encoder")
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text(json.dumps({"vocab_type": "spm"}))
    special = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "unk_piece": "[UNK]"}
    special |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(posts["text"]),
        model_writer=(model := io.BytesIO()),
        vocab_size=60,
        minloglevel=2,
        num_threads=1,
        **special,
    )
    (folder / "spm.model").write_bytes(model.getvalue())
    [text] = opened(folder).encode([PAIR], store=False)
    assert "".join(PAIR[0][start:end] for start, end in text.spans).split() == PAIR[0].split()
