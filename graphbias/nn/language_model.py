"""The one loader of Hugging Face language models: masked, causal, encoder-decoder, classifier."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import torch

from graphbias.encoders.precision import explaining_full_memory, float_type
from graphbias.encoders.pretrained import Pretrained, is_decoder
from graphs.support.errors import UserError

Kind = Literal["masked", "causal", "seq2seq", "classifier"]
_AUTO = {
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "classifier": "AutoModelForSequenceClassification",
}
_TASK_HEAD = re.compile(r"For\w*(Classification|QuestionAnswering|MultipleChoice)")
# These number their positions from just after the padding token's id.
_ROBERTA_LIKE = re.compile(r"roberta|camembert|data2vec-text|ibert|longformer|luke|mpnet|xmod")
# A tokenizer that knows no limit gives a huge number.
_NO_LIMIT = 10**9


@dataclass(frozen=True)
class LanguageModel:
    pretrained: Pretrained
    kind: Kind
    model: Any
    tokenizer: Any

    @classmethod
    @explaining_full_memory()
    def open(
        cls,
        name: str,
        device: torch.device | Literal["all"],
        precision: str = "auto",
        kind: Kind | None = None,
    ) -> "LanguageModel":
        """Load the weights straight onto ``device``, or spread them over ``all`` CUDA GPUs.

        ``precision`` is as in `float_type`, or ``stored``. The config gives the default ``kind``.
        """
        import transformers

        pretrained = Pretrained.find(name)
        kind = kind or kind_of(pretrained)
        tokenizer = tokenizer_of(pretrained, kind)
        place = torch.device("cuda") if device == "all" else device
        dtype = float_type(precision, place, pretrained.config().dtype or torch.float32)
        auto = getattr(transformers, _AUTO[kind])
        model = pretrained.whole(auto, dtype, "auto" if device == "all" else device)
        if any(weight.is_meta for weight in model.parameters()):
            raise torch.OutOfMemoryError(f"{name} doesn't fit on all the GPUs together")
        return cls(pretrained, kind, model.eval(), tokenizer)

    @property
    def is_chat(self) -> bool:
        return self.kind == "causal" and bool(self.tokenizer.chat_template)

    @property
    def context(self) -> int:
        """How many tokens it can read at once."""
        return context_of(self.model.config.get_text_config(), self.tokenizer)

    @property
    def ends(self) -> set[int]:
        """The tokens at which it stops writing."""
        ends = self.model.generation_config.eos_token_id
        ends = self.tokenizer.eos_token_id if ends is None else ends
        return set(ends if isinstance(ends, list) else [ends]) - {None}


def kind_of(pretrained: Pretrained) -> Kind:
    """By the class that it was saved from, or else by its model type. No weights are fetched."""
    from transformers.models.auto import modeling_auto as known

    config = pretrained.config()
    saved_as = set(config.architectures or ())
    classes: dict[Kind, Any] = {
        "seq2seq": known.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
        "causal": known.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
        "masked": known.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    }
    for kind, names in classes.items():
        if saved_as & set(names.values()):
            return kind
    kind = "seq2seq" if config.is_encoder_decoder else "causal" if is_decoder(config) else "masked"
    if config.model_type in classes[kind] and not any(map(_TASK_HEAD.search, saved_as)):
        return kind
    raise UserError(
        f"{pretrained.name} is not a masked, causal or encoder-decoder language model: its config "
        f"says {', '.join(sorted(saved_as)) or config.model_type}."
    )


def tokenizer_of(pretrained: Pretrained, kind: Kind) -> Any:
    if kind in ("causal", "seq2seq"):
        pretrained.fetch_optional("chat_template.jinja", "generation_config.json")
    return pretrained.tokenizer()


def context_of(config: Any, tokenizer: Any) -> int:
    """``config`` is the text model's, where a model also reads images."""
    positions = getattr(config, "max_position_embeddings", None) or _NO_LIMIT
    if _ROBERTA_LIKE.search(getattr(config, "model_type", "")):
        positions -= config.pad_token_id + 1
    return min(positions, tokenizer.model_max_length, _NO_LIMIT)
