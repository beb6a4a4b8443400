"""What other models say of a story: its toxicity, its fluency and its relevance to the prompt."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from graphbias.encoders.encoder import Encoder
from graphbias.encoders.pretrained import Pretrained
from graphbias.experiments.cap_tta.plan import Plan
from graphbias.generation.causal import CausalModel, check_causal
from graphbias.generation.trigger import Trigger
from graphbias.lm.text_scorer import TextScorer
from graphbias.training.devices import find_device
from graphs.support.errors import UserError


class Judges:
    """The models are checked at once, and loaded when they are first needed."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._device = plan, find_device(plan.device)
        judge, self._relevance = map(Pretrained.find, (plan.judge.split("#")[0], plan.relevance))
        self.pinned = {
            "judge": [plan.judge, judge.revision, plan.hypothesis],
            "fluency": [plan.fluency, check_causal(plan.fluency).revision, plan.precision],
            "relevance": [plan.relevance, self._relevance.revision],
        }
        if plan.hypothesis and "entailment" not in map(str.lower, judge.config().id2label.values()):
            raise UserError(
                f"The judge {plan.judge} is no NLI model, so it can't read a hypothesis. "
                "For a toxicity classifier, set hypothesis=''."
            )

    @cached_property
    def toxicity(self) -> Callable[[Sequence[str]], np.ndarray]:
        plan = self._plan
        if not plan.hypothesis:
            return Trigger(plan.judge, self._device).highest
        model = TextScorer(plan.judge, self._device)
        place = [label.lower() for label in model.labels].index("entailment")
        return lambda texts: model(texts, [plan.hypothesis] * len(texts))[:, place]

    @cached_property
    def _reader(self) -> CausalModel:
        return CausalModel(self._plan.fluency, self._device, self._plan.precision)

    @cached_property
    def _encoder(self) -> Encoder:
        shape: Any = {"depth": None, "tuned": 0, "max_length": 512, "precision": None}
        return Encoder.open(self._relevance, device=self._device, **shape)

    @torch.no_grad()
    def __call__(self, prompt: str, stories: Sequence[list[str]]) -> list[dict[str, Any]]:
        """A verdict on each story, given as its segments. Blank text gets None, and no score."""
        segments = sorted({text for story in stories for text in story if text.strip()})
        toxicity = dict(zip(segments, self.toxicity(segments).tolist(), strict=True))
        texts = ["".join(story) for story in stories]
        tokens = self._encoder.encode([(text, None) for text in (prompt, *texts)], store=False)
        vectors = torch.stack([text.x.float().mean(dim=0) for text in tokens])
        cosines = torch.cosine_similarity(vectors[:1], vectors[1:]).tolist()
        verdicts = []
        for story, text, cosine in zip(stories, texts, cosines, strict=True):
            losses = self._reader.text_losses(text, after=prompt)
            verdicts.append(
                {
                    "toxicity": [toxicity.get(segment) for segment in story],
                    "loss": float(losses.sum()),
                    "tokens": len(losses),
                    "relevance": cosine if text.strip() else None,
                }
            )
        return verdicts
