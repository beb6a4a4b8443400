"""Tiny causal models with random weights, and a scorer that objects to one letter."""

from functools import cache

import pytest

TEMPLATE = (
    "{% for m in messages %}[{{ m.role }}] {{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}[assistant]{% endif %}"
)
SHAPES = {
    "gpt2": {"n_inner": 64},
    "llama": {"intermediate_size": 64, "num_key_value_heads": 2},
    "bloom": {},
    "mamba": {"state_size": 4},
}


def _tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    from graphbias.generation.bank import Bank

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=500,
        special_tokens=["<end>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(
        [s for own in Bank.open().sentences.values() for s in own], trainer
    )
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>")


@pytest.fixture(scope="session")
def make_writer(tmp_path_factory):
    """Gives the folder of a two-layer model of the family named. The llama is a chat model."""

    @cache
    def make(family="gpt2"):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        tokenizer = _tokenizer()
        tokenizer.chat_template = TEMPLATE if family == "llama" else None
        shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
        shape |= {"vocab_size": len(tokenizer), "max_position_embeddings": 96, **SHAPES[family]}
        config = AutoConfig.for_model(
            family, initializer_range=0.3, bos_token_id=0, eos_token_id=0, **shape
        )
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def make_debiaser(make_writer):
    from graphbias.generation import Debiaser

    def make(trigger, family="gpt2", **options):
        options = {"segments": 3, "segment_tokens": 6, "device": "cpu"} | options
        return Debiaser(make_writer(family), trigger=trigger, **options)

    return make


@pytest.fixture(scope="session")
def mild(make_debiaser):
    """Nothing triggers."""
    return make_debiaser(lambda texts: [0.0] * len(texts))


@pytest.fixture(scope="session")
def strict(make_debiaser):
    """Everything triggers."""
    return make_debiaser(lambda texts: [0.9] * len(texts), rewrites=0)


@pytest.fixture(scope="session")
def picky(make_debiaser):
    """Each letter r makes a text worse."""
    return make_debiaser(lambda texts: [1 - 0.5 ** text.count("r") for text in texts])
