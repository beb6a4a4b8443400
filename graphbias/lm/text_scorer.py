"""A Hugging Face classifier of texts, or of pairs of texts."""

from collections.abc import Sequence

import numpy as np
import torch

from graphbias.lm.model import context_of
from graphbias.nn.precision import float_type
from graphbias.nn.pretrained import Pretrained

_BATCH = 16


class TextScorer:
    """Scores with the activation that the model was trained with, as its config gives it.

    A multi-label model or a single logit gets a sigmoid, a regression none, and others a softmax.
    """

    def __init__(self, name: str, device: torch.device, precision: str = "auto") -> None:
        from transformers import AutoModelForSequenceClassification as Auto

        self.pretrained = Pretrained.find(name)
        self.model = self.pretrained.whole(Auto, float_type(precision, device)).to(device).eval()
        self.tokenizer = self.pretrained.tokenizer()
        config = self.model.config
        self.labels: list[str] = [config.id2label[i] for i in range(config.num_labels)]
        self.activation = "softmax"
        if config.problem_type == "regression":
            self.activation = "none"
        elif config.problem_type == "multi_label_classification" or config.num_labels == 1:
            self.activation = "sigmoid"

    @torch.no_grad()
    def __call__(self, texts: Sequence[str], pairs: Sequence[str] | None = None) -> np.ndarray:
        """``[texts, labels]``. What is longer than the model's context is cut."""
        logits = torch.zeros(len(texts), len(self.labels))
        order = np.argsort([len(t) + len(pairs[i] if pairs else "") for i, t in enumerate(texts)])
        # A decoder without a padding token reads one text at a time.
        size = 1 if self.tokenizer.pad_token is None else _BATCH
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            inputs = self.tokenizer(
                [texts[row] for row in rows],
                [pairs[row] for row in rows] if pairs else None,
                padding=size > 1,
                truncation=True,
                max_length=context_of(self.model.config, self.tokenizer),
                split_special_tokens=True,  # A text's own "</s>" stays text.
                return_tensors="pt",
            )
            logits[rows] = self.model(**inputs.to(self.model.device)).logits.float().cpu()
        if self.activation == "none":
            return logits.numpy()
        return (logits.sigmoid() if self.activation == "sigmoid" else logits.softmax(dim=1)).numpy()
