from types import SimpleNamespace

import pytest
from transformers import AutoConfig

from graphbias import UserError
from graphbias.encoders.pretrained import Pretrained
from graphbias.nn.language_model import context_of, kind_of


def saved(folder, family, architecture):
    AutoConfig.for_model(family, architectures=architecture and [architecture]).save_pretrained(
        folder
    )
    return Pretrained.find(str(folder))


@pytest.mark.parametrize(
    ("family", "architecture", "kind"),
    [
        ("bert", "BertForMaskedLM", "masked"),
        ("bert", "BertLMHeadModel", "causal"),
        ("gpt2", "GPT2LMHeadModel", "causal"),
        ("t5", "T5ForConditionalGeneration", "seq2seq"),
        ("bart", "BartForConditionalGeneration", "seq2seq"),
        ("bert", "BertForPreTraining", "masked"),
        ("bert", None, "masked"),
        ("qwen3_5", "Qwen3_5ForConditionalGeneration", "causal"),
        ("gemma3", "Gemma3ForConditionalGeneration", "causal"),
        ("llama", "LLaMAForCausalLM", "causal"),
        ("t5", "T5WithLMHeadModel", "seq2seq"),
    ],
)
def test_the_kind_is_read_from_the_config_alone(tmp_path, family, architecture, kind):
    assert kind_of(saved(tmp_path, family, architecture)) == kind


@pytest.mark.parametrize(
    ("family", "architecture"),
    [
        ("bert", "BertForSequenceClassification"),
        ("gpt2", "GPT2ForTokenClassification"),
        ("vit", "ViTModel"),
        ("vit", None),
    ],
)
def test_other_models_are_refused(tmp_path, family, architecture):
    with pytest.raises(UserError, match=f"not a masked.*{architecture or family}"):
        kind_of(saved(tmp_path, family, architecture))


def test_the_context_is_the_smaller_limit():
    config = SimpleNamespace(max_position_embeddings=514)
    assert context_of(config, SimpleNamespace(model_max_length=512)) == 512
    assert context_of(config, SimpleNamespace(model_max_length=10**30)) == 514
    assert context_of(SimpleNamespace(), SimpleNamespace(model_max_length=10**30)) == 10**9
