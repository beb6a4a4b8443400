"""A Hugging Face classifier of texts, or of pairs of texts."""

from collections.abc import Sequence

import numpy as np
import torch

from graphbias.encoders.precision import explaining_full_memory
from graphbias.encoders.pretrained import valid_text
from graphbias.nn.language_model import LanguageModel

_BATCH = 16


class TextScorer:
    """Scores with the activation that the model was trained with, as its config gives it.

    A multi-label model or a single logit gets a sigmoid, a regression none, and others a softmax.
    """

    def __init__(self, name: str, device: torch.device, precision: str = "auto") -> None:
        self.lm = LanguageModel.open(name, device, precision, "classifier")
        config = self.lm.model.config
        self.labels: list[str] = [config.id2label[i] for i in range(config.num_labels)]
        self.activation = "softmax"
        if config.problem_type == "regression":
            self.activation = "none"
        elif config.problem_type == "multi_label_classification" or config.num_labels == 1:
            self.activation = "sigmoid"

    @torch.no_grad()
    @explaining_full_memory()
    def __call__(self, texts: Sequence[str], pairs: Sequence[str] | None = None) -> np.ndarray:
        """``[texts, labels]``. What is longer than the model's context is cut."""
        logits = torch.zeros(len(texts), len(self.labels))
        order = np.argsort([len(t) + len(pairs[i] if pairs else "") for i, t in enumerate(texts)])
        model, tokenizer = self.lm.model, self.lm.tokenizer
        # A decoder finds a text's last token by the padding token that its config names.
        padding = getattr(model.config.get_text_config(), "pad_token_id", None)
        size = _BATCH if padding is not None and padding == tokenizer.pad_token_id else 1
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            inputs = tokenizer(
                [valid_text(texts[row]) for row in rows],
                [valid_text(pairs[row]) for row in rows] if pairs else None,
                padding=size > 1,
                padding_side="right",
                truncation=True,
                max_length=self.lm.context,
                split_special_tokens=True,  # A text's own "</s>" stays text.
                return_tensors="pt",
            )
            logits[rows] = model(**inputs.to(model.device)).logits.float().cpu()
        if self.activation == "none":
            return logits.numpy()
        return (logits.sigmoid() if self.activation == "sigmoid" else logits.softmax(dim=1)).numpy()
