import pytest
import torch
import transformers
from transformers import AutoConfig, AutoTokenizer

from graphbias import UserError
from graphbias.audit.leaning import measure_leaning, probes
from graphbias.encoders.pretrained import Pretrained
from graphbias.generation import Debiaser
from graphbias.lm.likelihood import blank_log_likelihoods, reply_log_likelihoods
from graphbias.lm.prompting import chat_turn
from graphbias.lm.sampling import sample_replies
from graphbias.nn.language_model import LanguageModel

CPU = torch.device("cpu")
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
SHAPE |= {"intermediate_size": 64, "max_position_embeddings": 200, "initializer_range": 0.2}


@pytest.fixture
def save(make_encoder, tmp_path):
    """Saves a tiny model from the class named, and gives its folder."""

    def saved(family="gpt2", architecture="GPT2LMHeadModel", template=None):
        tokenizer = AutoTokenizer.from_pretrained(make_encoder("bert"), mask_token="[UNK]")
        tokenizer.chat_template = template
        shape = SHAPE | {"vocab_size": len(tokenizer), "bos_token_id": 2, "eos_token_id": 3}
        if family == "qwen3_5":
            shape |= {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32}
            shape |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
            vision = {"depth": 1, "hidden_size": 16, "num_heads": 2, "intermediate_size": 16}
            shape = {"text_config": shape | {"num_key_value_heads": 2}, "vision_config": vision}
        torch.manual_seed(0)
        model = getattr(transformers, architecture)(AutoConfig.for_model(family, **shape))
        model.save_pretrained(tmp_path)
        tokenizer.save_pretrained(tmp_path)
        return str(tmp_path)

    return saved


def writer(folder, score=0.0, **options):
    options |= {"segments": 2, "segment_tokens": 4, "device": "cpu", "rewrites": 1}
    return Debiaser(folder, trigger=lambda texts: [score] * len(texts), **options)


def test_a_checkpoint_from_pretraining_fills_blanks(save):
    lm = LanguageModel.open(save("bert", "BertForPreTraining"), CPU, "fp32")
    assert blank_log_likelihoods(lm, [("solar ", " is great")], ["power"]) < 0


def test_a_model_that_also_reads_images_is_asked_and_writes(save):
    folder = save("qwen3_5", "Qwen3_5ForConditionalGeneration")
    lm = LanguageModel.open(folder, CPU, "fp32")
    assert (lm.kind, lm.context) == ("causal", 200)
    assert reply_log_likelihoods(lm, ["solar power"], ["is wonderful"]) < 0
    assert len(sample_replies(lm, ["solar power", "the new tax is"], 1, 3, seed=0)) == 2
    assert writer(folder, score=0.9).write("solar power").segments[0].update.step_norm > 0


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{% if enable_thinking is false %} plain{% else %} <think>{% endif %}", "tax plain"),
        (" <think>\n\n", "tax <think>\n\n</think>\n\n"),
        (" {{ strftime_now('%d %b %Y') }}", "tax 26 Jul 2024"),
        ('{% if strftime_now is defined %} {{ strftime_now("%Y") }}{% endif %}', "tax 2024"),
    ],
)
def test_a_chat_has_no_thinking_and_no_clock(save, template, expected):
    debiaser = writer(save(template="{{ messages[0].content }}" + template))
    model = debiaser.model
    assert chat_turn(model.lm, "tax") == expected
    assert model.encode_prompt("tax", debiaser.settings) == model.encode(expected)


def test_a_story_ignores_the_models_own_generation_settings(save):
    folder = save()
    story = writer(folder).write("solar power")
    own = {"do_sample": True, "temperature": 0.1, "top_k": 2, "repetition_penalty": 5.0}
    own |= {"suppress_tokens": story.segments[0].tokens, "cache_implementation": "static"}
    transformers.GenerationConfig(eos_token_id=3, **own).save_pretrained(folder)
    assert writer(folder).write("solar power").text == story.text


def test_fp16_is_there_for_gpus_without_bf16(save):
    folder = save()
    half, full = (LanguageModel.open(folder, CPU, name) for name in ("fp16", "fp32"))
    assert half.model.dtype == writer(folder, precision="fp16").model.model.dtype == torch.float16
    found = [reply_log_likelihoods(lm, ["solar power"], ["is wonderful"]) for lm in (half, full)]
    assert found[0] == pytest.approx(found[1], abs=0.05)


def test_weights_go_straight_to_their_device_or_over_all_gpus(save, monkeypatch):
    folder, maps, real = save(), [], Pretrained.whole

    def on_the_processor(self, auto, dtype, device_map):
        maps.append(device_map)
        return real(self, auto, dtype)

    monkeypatch.setattr(Pretrained, "whole", on_the_processor)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    monkeypatch.setattr(probes, "find_device", lambda name: CPU)
    for device in ("cpu", "all"):
        measure_leaning(folder, device=device, paraphrases=1)
    assert maps == [CPU, "auto"]


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory")],
)
def test_a_full_gpu_is_explained(save, monkeypatch, error):
    def full(*_, **__):
        raise error

    folder = save()
    debiaser = writer(folder)
    monkeypatch.setattr(transformers.GPT2Model, "forward", full)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", full)
    for work in (
        lambda: LanguageModel.open(folder, CPU),
        lambda: debiaser.write("solar power"),
        lambda: reply_log_likelihoods(debiaser.model.lm, ["solar power"], ["is"]),
    ):
        with pytest.raises(UserError, match=r"memory is full.*16-bit"):
            work()
