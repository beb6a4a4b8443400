"""A frozen language model's linear layers in bf16, laid out once for oneDNN's kernels."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from graphbias.nn.precision import fastest_precision


def is_linear(module: nn.Module) -> bool:
    from transformers.pytorch_utils import Conv1D

    return type(module) in (nn.Linear, Conv1D)


def speed_up(model: Any) -> bool:
    """Whether this is a processor with bf16, where it can be done. No stored weight changes.

    The layers stay what they are, with another ``forward``, so peft can still wrap them.
    """
    from transformers.activations import NewGELUActivation

    if model.device.type != "cpu" or fastest_precision(model.device, int8=False) != "bf16":
        return False
    head = model.get_output_embeddings()
    for module in model.modules():
        if is_linear(module):
            # GPT-2's logits lie near -100, where bf16 counts in halves. Taking the mean row from
            # the head moves them all alike, and leaves the probabilities as they were.
            centre = module is head and not getattr(model.config, "final_logit_softcapping", None)
            module.forward = _Packed(module, centre)
        elif isinstance(module, NewGELUActivation):
            module.forward = nn.GELU(approximate="tanh").forward  # The same, in one kernel.
    return True


class _Packed:
    def __init__(self, layer: Any, centre: bool) -> None:
        weight = layer.weight.detach()
        self._weight = weight if isinstance(layer, nn.Linear) else weight.T
        self._mean = self._weight.mean(dim=0) if centre else None
        self.bias = None if layer.bias is None else layer.bias.detach().bfloat16()
        self.forward_weight = _laid_out(self._centred())

    def _centred(self) -> Tensor:
        return self._weight if self._mean is None else self._weight - self._mean

    @cached_property
    def backward_weight(self) -> Tensor:
        return _laid_out(self._centred().T)

    def __call__(self, x: Tensor) -> Tensor:
        if x.requires_grad:
            return _Through.apply(x, self)
        return _product(x, self.forward_weight, self.bias)


class _Through(torch.autograd.Function):
    """oneDNN's packed product has no gradient of its own. Only the input needs one."""

    @staticmethod
    def forward(context: Any, x: Tensor, layer: _Packed) -> Tensor:
        context.layer = layer
        return _product(x, layer.forward_weight, layer.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _product(gradients[0], context.layer.backward_weight, None), None


def _laid_out(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16().contiguous())


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    linear = torch.ops.mkldnn._linear_pointwise.default
    return linear(x.bfloat16(), weight, bias, "none", [], "").to(x.dtype)
