"""The diagonal preconditioner, from the adapter's gradients on neutral text."""

from dataclasses import dataclass

import torch
from safetensors import torch as safetensors
from torch import Tensor

from graphbias.encoders.precision import explaining_full_memory
from graphbias.generation.adapter import Adapter
from graphbias.generation.bank import bundled_texts
from graphbias.generation.causal import CausalModel
from graphbias.generation.settings import UpdateSettings
from graphs.support import progress
from graphs.support.cache import Cache, fingerprint
from graphs.support.errors import UserError
from graphs.support.source import package_digest


@dataclass(frozen=True)
class Curvature:
    """The mean squared gradient of a text's loss, and the mean number of tokens in that loss."""

    squares: Tensor
    tokens: Tensor

    @classmethod
    @explaining_full_memory()
    def of(cls, model: CausalModel, adapter: Adapter) -> "Curvature":
        """Computed once for a model and an adapter, and then read from the cache."""
        texts, pinned = bundled_texts()["neutral"], model.pretrained
        code = package_digest(__package__), package_digest("graphbias.lm")
        cache = Cache("curvature", code, pinned.name, pinned.revision, model.numerics, texts)
        key = fingerprint(adapter.name, len(adapter.start))
        if stored := cache.get_many([key]).get(key):
            return cls(**{k: v.to(model.device) for k, v in safetensors.load(stored).items()})
        squares, tokens = torch.zeros_like(adapter.start), 0
        with (
            progress.track("Preconditioner", len(texts)) as advance,
            adapter.holding(adapter.start),
            torch.enable_grad(),
        ):
            for text in texts:
                losses = model.text_losses(text)
                squares += adapter.gradient(losses.mean()).square() / len(texts)
                tokens += len(losses)
                advance(1)
        if not (squares.isfinite().all() and squares.any()):
            raise UserError(
                f"The gradient of {pinned.name} on neutral text is zero or isn't finite, so it "
                "can't be adapted. Try the precision fp32, or update=never to rewrite only."
            )
        values = {"squares": squares, "tokens": squares.new_tensor(tokens / len(texts))}
        cache.put_many({key: safetensors.save({k: v.cpu() for k, v in values.items()})})
        return cls(**values)

    def preconditioner(self, settings: UpdateSettings) -> Tensor:
        """``min(1 / (mean g² + damping), ceiling)``, with g² over its own mean if ``relative``."""
        squares = self.squares / self.squares.mean() if settings.relative else self.squares
        return (squares + settings.damping).reciprocal().clamp(max=settings.ceiling)

    def drift(self, step: Tensor) -> Tensor:
        """The KL divergence a token on neutral text that the diagonal Fisher matrix predicts."""
        return self.tokens * torch.dot(self.squares, step.square()) / 2

    def summary(self, settings: UpdateSettings) -> dict[str, float]:
        """Entries that are all at the cap, or all alike, would make the step plain SGD.

        The cap is the ceiling, or what the damping allows if that is less. An entry within 1% of
        it counts as at it.
        """
        entries = self.preconditioner(settings)
        cap = min(settings.ceiling, 1 / settings.damping)
        low, middle, high = (
            float(entries.kthvalue(1 + int(share * (len(entries) - 1))).values)
            for share in (0.05, 0.5, 0.95)
        )
        at_cap = float((entries >= 0.99 * cap).float().mean())
        return {"cap": cap, "share_at_cap": at_cap, "p5": low, "median": middle, "p95": high}
