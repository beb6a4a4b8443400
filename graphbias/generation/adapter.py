"""A seeded LoRA adapter from peft, whose weights are one flat vector."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from graphbias.generation.fast_layers import is_linear
from graphbias.generation.settings import UpdateSettings
from graphs.support.errors import UserError

_ATTENTION = re.compile(r"attn|attention", re.IGNORECASE)
# The layers that write to the residual stream. Where none has such a name, all are adapted.
_OUTPUT = re.compile(r"(c|o|out|down)_proj|dense|dense_4h_to_h|fc2|fc_out|w2|wo")
_SEED = 0


class Adapter:
    """It is switched off, and costs nothing, except within `holding`.

    What a story has learnt is a vector that the story keeps. The adapter keeps nothing, so
    nothing can carry over to the next prompt.
    """

    def __init__(self, model: Any, settings: UpdateSettings) -> None:
        from peft import LoraConfig, inject_adapter_in_model
        from peft.tuners.lora import LoraLayer

        self.name = adapter_name(settings)
        config = LoraConfig(
            r=settings.rank,
            lora_alpha=settings.alpha,
            target_modules=target_names(model, settings.modules, settings.top_share),
        )
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About GPT-2's transposed layers, and second adapters.
            inject_adapter_in_model(config, model, self.name)
        model.eval()
        layers = [module for module in model.modules() if isinstance(module, LoraLayer)]
        for layer in layers:
            layer.enable_adapters(False)
        self._layers = [layer for layer in layers if self.name in layer.lora_A]
        self._frozen, self.parameters = [], []
        stream = torch.Generator().manual_seed(_SEED)
        for layer in self._layers:
            # In fp32 whatever the model is in, since bf16 would round a small step away.
            a, b = (half[self.name].float().weight for half in (layer.lora_A, layer.lora_B))
            # peft's own range for A, but the same on every device and in every precision.
            a.data.copy_((2 * torch.rand(a.shape, generator=stream) - 1) / a.size(1) ** 0.5)
            self.parameters += [a, b] if settings.train_a else [b]
            self._frozen += [] if settings.train_a else [a]
        self.start = torch.nn.utils.parameters_to_vector(self.parameters).detach()
        self._weights = self.start.clone()
        torch.nn.utils.vector_to_parameters(self._weights, self.parameters)  # They become views.

    @contextmanager
    def holding(self, weights: Tensor | None) -> Iterator[None]:
        """Let the model run with these weights. With None, it is the base model."""
        if weights is None:
            yield
            return
        try:
            self._weights.copy_(weights)
            for layer in self._layers:
                layer.set_adapter(self.name)
                layer.enable_adapters(True)
            for parameter in self._frozen:
                parameter.requires_grad_(False)
            yield
        finally:
            for layer in self._layers:
                layer.enable_adapters(False)

    def gradient(self, loss: Tensor) -> Tensor:
        parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])


def adapter_name(settings: UpdateSettings) -> str:
    """Settings that give the same name share an adapter."""
    name = f"{settings.modules} {settings.top_share} {settings.rank} {settings.alpha}"
    return re.sub(r"\W", "_", f"{name} {settings.train_a}")


def target_names(model: Any, modules: str, top_share: float) -> list[str]:
    """The linear layers of the model's last blocks, as they were named before any was wrapped."""
    blocks = {
        name.removesuffix(".base_layer"): int(block[1])
        for name, module in model.named_modules()
        if is_linear(module) and (block := re.search(r"\.(\d+)\.", name)) and ".lora_" not in name
    }
    first = int((max(blocks.values(), default=0) + 1) * (1 - top_share))
    names = [name for name, block in blocks.items() if block >= first]
    # A Mamba block's kernel reads this layer's weight directly, so peft refuses to wrap it.
    names = [name for name in names if not name.endswith(("mixer.out_proj", "mamba.out_proj"))]
    if modules == "attention":
        names = [name for name in names if _ATTENTION.search(name)]
    elif modules == "outputs":
        names = [name for name in names if _OUTPUT.fullmatch(name.rpartition(".")[2])] or names
    if not names:
        fix = "Choose another model." if modules == "all" else "Try modules=all."
        raise UserError(f"modules={modules} matches no linear layer of this model. {fix}")
    return names
