"""A frozen language model's linear layers with 16-bit weights, laid out once for the processor.

Writing a token reads every weight once, so halving the weights nearly halves its time.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import torch
from torch import Tensor, nn

from graphbias.encoders.precision import fastest_precision

Packing = Literal["bf16", "fp16"]


def is_linear(module: nn.Module) -> bool:
    from transformers.pytorch_utils import Conv1D

    return type(module) in (nn.Linear, Conv1D)


def packing_for(device: torch.device) -> Packing | None:
    """bf16 where the processor computes in it. With AVX2 alone, fp16 weights and fp32 sums."""
    if device.type != "cpu":
        return None
    if fastest_precision(device, int8=False) == "bf16":
        return "bf16"
    has_fbgemm = torch.backends.quantized.engine in ("x86", "fbgemm")
    return "fp16" if has_fbgemm and torch.cpu.get_capabilities().get("avx2") else None


def speed_up(model: Any, packing: Packing) -> None:
    """The layers only get another ``forward``: no stored weight changes, and peft can wrap them."""
    from transformers.activations import NewGELUActivation

    head = model.get_output_embeddings()
    for module in model.modules():
        if is_linear(module):
            # GPT-2's logits lie near -100, where bf16 counts in halves. Taking the mean row from
            # the head moves them all alike, and leaves the probabilities as they were.
            centre = module is head and not getattr(model.config, "final_logit_softcapping", None)
            module.forward = _Packed(module, centre, packing)
        elif isinstance(module, NewGELUActivation):
            module.forward = nn.GELU(approximate="tanh").forward  # The same, in one kernel.


class _Packed:
    def __init__(self, layer: Any, centre: bool, packing: Packing) -> None:
        weight = layer.weight.detach()
        self._weight = weight if isinstance(layer, nn.Linear) else weight.T
        self._mean = self._weight.mean(dim=0) if centre else None
        self._pack = _in_bf16 if packing == "bf16" else _in_fp16
        bias = None if layer.bias is None else layer.bias.detach()
        self.forward = self._pack(self._centred(), bias)

    def _centred(self) -> Tensor:
        return self._weight if self._mean is None else self._weight - self._mean

    @cached_property
    def backward(self) -> Callable[[Tensor], Tensor]:
        return self._pack(self._centred().T, None)

    def __call__(self, x: Tensor) -> Tensor:
        return _Through.apply(x, self) if x.requires_grad else self.forward(x)


class _Through(torch.autograd.Function):
    """A packed product has no gradient of its own. Only the input needs one."""

    @staticmethod
    def forward(context: Any, x: Tensor, layer: _Packed) -> Tensor:
        context.layer = layer
        return layer.forward(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.layer.backward(gradients[0]), None


def _in_bf16(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16().contiguous())
    bias = None if bias is None else bias.bfloat16()
    linear = torch.ops.mkldnn._linear_pointwise.default
    return lambda x: linear(x.bfloat16(), packed, bias, "none", [], "").to(x.dtype)


def _in_fp16(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    bias = None if bias is None else bias.float()
    packed = torch.ops.quantized.linear_prepack_fp16(weight.float().contiguous(), bias)
    linear = torch.ops.quantized.linear_dynamic_fp16.default
    return lambda x: linear(x.float(), packed).to(x.dtype)
