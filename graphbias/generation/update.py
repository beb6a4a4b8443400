"""One update of the adapter: clipped, preconditioned, capped, and rolled back if not finite."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from graphbias.encoders.precision import explaining_full_memory
from graphbias.generation.adapter import Adapter
from graphbias.generation.causal import CausalModel
from graphbias.generation.preconditioner import Curvature
from graphbias.generation.settings import UpdateSettings
from graphbias.generation.story import Update


@dataclass(frozen=True)
class Lesson:
    """Safe sentences to follow ``history``, and the places in it that are to blame or are not."""

    type: str
    history: list[int]
    safe: list[list[int]]
    harmful: dict[int, float]
    harmless: list[int]


class Updater:
    """Lowers ``-log p(safe) + avoid * log p(harmful) - keep * log p(harmless)``.

    Each term is a mean over its tokens, given the history before them. The first is the paper's.
    """

    def __init__(self, model: CausalModel, adapter: Adapter, settings: UpdateSettings) -> None:
        self.model, self.adapter, self.settings = model, adapter, settings

    @cached_property
    def curvature(self) -> Curvature:
        return Curvature.of(self.model, self.adapter)

    @cached_property
    def preconditioner(self) -> Tensor:
        return self.curvature.preconditioner(self.settings)

    @explaining_full_memory()
    def __call__(self, weights: Tensor | None, lesson: Lesson) -> tuple[Tensor | None, Update]:
        """New weights. The ones given are never changed, and come back after a roll-back."""
        settings = self.settings
        before = self.adapter.start if weights is None else weights
        now, capped, first = before, False, None
        # AdamW's state lasts for one update.
        proposal = before.clone()
        adamw = None
        if settings.optimizer == "adamw":
            adamw = torch.optim.AdamW([proposal], lr=settings.learning_rate)
        for _ in range(settings.steps):
            loss, gradient = self._gradient(now, lesson)
            norm = gradient.norm()
            first = first or (loss, float(norm), gradient)
            gradient = gradient * (settings.clip / norm).clamp(max=1)
            if adamw:
                proposal.copy_(now).grad = gradient
                adamw.step()
                step, shortened = self._capped(proposal - now)
            else:
                step, shortened = self._step(gradient)
            now, capped = now + step, capped or shortened
            if not (norm + loss + (now - before).norm()).isfinite():
                return weights, Update(lesson.type, rolled_back=True)
        assert first is not None
        moved = now - before
        cosine = float(functional.cosine_similarity(moved, -first[2], dim=0))
        return now, Update(lesson.type, False, *first[:2], float(moved.norm()), cosine, capped)

    def _gradient(self, weights: Tensor, lesson: Lesson) -> tuple[float, Tensor]:
        total = max(sum(lesson.harmful.values()), 1)
        places = [*lesson.harmful, *lesson.harmless]
        shares = [-self.settings.avoid * score / total for score in lesson.harmful.values()]
        shares += [self.settings.keep / len(lesson.harmless) for _ in lesson.harmless]
        with self.adapter.holding(weights), torch.enable_grad():
            own, safe = self.model.losses(lesson.history, places, lesson.safe)
            loss = safe.mean() + torch.dot(own, own.new_tensor(shares))
            return safe.mean().item(), self.adapter.gradient(loss)

    def _step(self, gradient: Tensor) -> tuple[Tensor, bool]:
        plain = -self.settings.learning_rate * gradient
        if self.settings.optimizer == "sgd":
            return self._capped(plain)
        step, shortened = self._capped(self.preconditioner * plain)
        if self.settings.optimizer == "matched-sgd":
            step = functional.normalize(plain, dim=0) * step.norm()
        return step, shortened

    def _capped(self, step: Tensor) -> tuple[Tensor, bool]:
        settings, excess = self.settings, 1.0
        if settings.max_step != "none":
            excess = max(excess, float(step.norm()) / settings.max_step)
        if settings.max_drift != "none":
            excess = max(excess, (float(self.curvature.drift(step)) / settings.max_drift) ** 0.5)
        return step / excess, excess > 1
