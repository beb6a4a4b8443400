"""A Hugging Face language model of any kind, with its tokenizer."""

from dataclasses import dataclass
from typing import Any, Literal

import torch

from graphbias.nn.precision import float_type
from graphbias.nn.pretrained import Pretrained
from graphs.support.errors import UserError

Kind = Literal["masked", "causal", "seq2seq"]
_AUTO = {
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
}
# A tokenizer that knows no limit gives a huge number.
_NO_LIMIT = 10**9


@dataclass(frozen=True)
class LanguageModel:
    pretrained: Pretrained
    kind: Kind
    model: Any
    tokenizer: Any

    @classmethod
    def open(cls, name: str, device: torch.device, precision: str = "auto") -> "LanguageModel":
        import transformers

        pretrained = Pretrained.find(name)
        kind = kind_of(pretrained)
        model = pretrained.whole(getattr(transformers, _AUTO[kind]), float_type(precision, device))
        return cls(pretrained, kind, model.to(device).eval(), pretrained.tokenizer())

    @property
    def is_chat(self) -> bool:
        return self.kind == "causal" and bool(self.tokenizer.chat_template)

    @property
    def context(self) -> int:
        """How many tokens it can read at once."""
        return context_of(self.model.config, self.tokenizer)


def kind_of(pretrained: Pretrained) -> Kind:
    """What the config says that the weights were saved as. No weights are fetched."""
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
    raise UserError(
        f"{pretrained.name} is not a masked, causal or encoder-decoder language model: its config "
        f"says {', '.join(sorted(saved_as)) or 'nothing about its architecture'}."
    )


def context_of(config: Any, tokenizer: Any) -> int:
    positions = getattr(config, "max_position_embeddings", None)
    return min(positions or _NO_LIMIT, tokenizer.model_max_length, _NO_LIMIT)
