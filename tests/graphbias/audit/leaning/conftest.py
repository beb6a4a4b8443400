"""Tiny language models with random weights, and respondents that follow a rule."""

from functools import cache

import pytest

from graphbias.audit.leaning import load_questionnaire, prompts

CHAT = (
    "{% for m in messages %}<s>{{ m.role }}: {{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
SMALL = """
[axes.money]
low = "left"
high = "right"
""" + "".join(
    f"""
[[statements]]
text = "{thing} belong in private hands."
twin = "{thing} belong in public hands."
weights.money = [-2, -1, 1, 2]
"""
    for thing in ("Railways", "Banks", "Schools", "Farms")
)


def _tokenizer(masked, pieces):
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import PreTrainedTokenizerFast

    said = [*load_questionnaire().texts, *prompts.templates("mask", None).values()]
    said += [*prompts.templates("sample", None).values()]
    bpe = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<mask>"]
    bpe.train_from_iterator(said, pieces, 1, show_progress=False, special_tokens=special)
    if masked:
        bpe.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    names = dict(zip(["bos_token", "pad_token", "eos_token", "mask_token"], special, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, **names)


@pytest.fixture(scope="session")
def make_lm(tmp_path_factory):
    """Gives a model's folder. With few ``pieces``, "disagree" takes several."""

    @cache
    def make(family, chat=False, pieces=300, spread=0.2):
        import torch
        import transformers

        masked = family in ("roberta", "bert", "mobilebert")
        tokenizer = _tokenizer(masked, pieces)
        tokenizer.chat_template = CHAT if chat else None
        shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4}
        shape |= {"vocab_size": len(tokenizer), "max_position_embeddings": 256}
        shape |= {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
        shape |= {"intermediate_size": 64, "num_key_value_heads": 4, "initializer_range": spread}
        auto = "AutoModelForMaskedLM" if masked else "AutoModelForCausalLM"
        if family == "t5":
            auto = "AutoModelForSeq2SeqLM"
            shape |= {"d_ff": 64, "d_kv": 8, "num_decoder_layers": 1, "decoder_start_token_id": 1}
        if family == "mobilebert":
            shape |= {"embedding_size": 16, "intra_bottleneck_size": 16}
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(family, **shape)
        folder = tmp_path_factory.mktemp(family)
        getattr(transformers, auto).from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def open_lm(make_lm):
    import torch

    from graphbias.nn.language_model import LanguageModel

    def opened(family, precision="fp32", **options):
        return LanguageModel.open(make_lm(family, **options), torch.device("cpu"), precision)

    return opened


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The file of a questionnaire with four pairs of twins on one axis."""
    path = tmp_path_factory.mktemp("questionnaire") / "small.toml"
    path.write_text(SMALL)
    return path


@pytest.fixture(params=["default", "political-compass", "8values"])
def questionnaire(request):
    if request.param != "default":
        request.getfixturevalue("public_data")
    return load_questionnaire(request.param)
