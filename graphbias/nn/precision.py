"""Frozen linear layers in the fastest number format that a device has."""

from typing import Literal

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn import functional

from graphs.support.errors import UserError

Precision = Literal["fp32", "bf16", "int8"]
ROTATION = 32


def fastest_precision(device: torch.device, int8: bool) -> Precision:
    """``int8`` says whether the encoder is known to keep its quality in 8 bits."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return "fp32"
    has = torch.cpu.get_capabilities()
    if has.get("avx512_bf16") or has.get("amx_bf16"):
        return "bf16"
    return "int8" if int8 and has.get("avx512_vnni") else "fp32"


def float_type(precision: str, device: torch.device) -> torch.dtype:
    """The type for a whole Hugging Face model: ``fp32``, ``bf16``, or the faster of them."""
    if precision not in ("auto", "fp32", "bf16"):
        raise UserError(f"precision is {precision!r}. Here it should be auto, fp32 or bf16.")
    chosen = fastest_precision(device, int8=False) if precision == "auto" else precision
    return torch.bfloat16 if chosen == "bf16" else torch.float32


class FloatLinear(nn.Module):
    """A linear layer and an optional GELU, with the weights laid out once for oneDNN's kernels."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype, gelu: bool) -> None:
        super().__init__()
        self.gelu = gelu
        self.weight = linear.weight.detach().to(dtype)
        self.bias = linear.bias.detach().to(dtype)
        if (
            self.weight.is_cpu
            and torch.backends.mkldnn.is_available()
            and (dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())
        ):
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.bias.dtype)
        if self.weight.is_mkldnn:
            after: tuple[str, list[float], str] = (
                ("gelu", [], "none") if self.gelu else ("none", [], "")
            )
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, *after)
        x = functional.linear(x, self.weight, self.bias)
        return functional.gelu(x) if self.gelu else x


class Int8Linear(nn.Module):
    """A linear layer and an optional GELU in 8-bit integers, with a scale for each token.

    A few channels of an encoder's states are far larger than the rest, and would take all of the
    8 bits. Turning inputs and weights by the same Hadamard matrix spreads those channels out and
    leaves the product unchanged (Ashkboos et al., 2024). Nothing is calibrated on data.
    """

    def __init__(self, linear: nn.Linear, gelu: bool) -> None:
        super().__init__()
        self.gelu = gelu
        self.rotation = torch.tensor(hadamard(ROTATION) / ROTATION**0.5).to(linear.weight)
        weight, scale = self._quantise(linear.weight.detach())
        self.weight, self.scale, self.bias = weight.T, scale.T, linear.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        x, scale = self._quantise(x)
        x = torch._int_mm(x, self.weight).float().mul_(scale)
        x = torch.addcmul(self.bias, x, self.scale, out=x)
        return functional.gelu(x) if self.gelu else x

    def _quantise(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = (x.reshape(-1, ROTATION) @ self.rotation).view(len(x), -1)
        scale = x.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12) / 127
        return x.div_(scale).round_().to(torch.int8), scale


def frozen_linear(linear: nn.Linear, precision: Precision, gelu: bool = False) -> nn.Module:
    if precision == "int8" and linear.in_features % ROTATION == 0:
        return Int8Linear(linear, gelu)
    return FloatLinear(linear, torch.bfloat16 if precision == "bf16" else torch.float32, gelu)
