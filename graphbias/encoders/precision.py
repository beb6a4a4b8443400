"""Number formats, and frozen linear layers in the fastest one that a device has."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn import functional

from graphs.support.errors import UserError

Precision = Literal["fp32", "bf16", "int8"]
ROTATION = 32
_FLOATS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def fastest_precision(device: torch.device, int8: bool) -> Precision:
    """``int8`` says whether the encoder is known to keep its quality in 8 bits."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return "fp32"
    has = torch.cpu.get_capabilities()
    if has.get("avx512_bf16") or has.get("amx_bf16"):
        return "bf16"
    return "int8" if int8 and has.get("avx2") else "fp32"


def float_type(
    precision: str, device: torch.device, stored: torch.dtype = torch.float32
) -> torch.dtype:
    """The type for a whole model: ``fp32``, ``bf16``, ``fp16``, its ``stored`` one, or ``auto``.

    ``auto`` is never fp16, in which models that were trained in bf16 overflow.
    """
    fastest = fastest_precision(device, int8=False)
    # On a processor without bf16, a gradient in 16 bits takes some 50 times as long.
    widened = device.type == "cpu" and fastest == "fp32"
    types = _FLOATS | {"auto": _FLOATS[fastest], "stored": torch.float32 if widened else stored}
    if precision not in types:
        raise UserError(f"precision is {precision!r}. Here it should be auto, fp32, bf16 or fp16.")
    return types[precision]


@contextmanager
def explaining_full_memory() -> Iterator[None]:
    """Turn a GPU's out-of-memory error into one that says what to change."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            f"The GPU's memory is full ({str(error).partition('. ')[0]}). Choose a 16-bit "
            "precision, a smaller model or another device, or stop other programs on this one."
        ) from error


def is_out_of_memory(error: BaseException) -> bool:
    """Apple's GPUs raise a plain RuntimeError."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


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

    largest_weight = 127

    def __init__(self, linear: nn.Linear, gelu: bool) -> None:
        super().__init__()
        self.gelu = gelu
        self.rotation = torch.tensor(hadamard(ROTATION) / ROTATION**0.5).to(linear.weight)
        weight, scale = self._scaled(linear.weight.detach(), self.largest_weight)
        self.weight, self.scale = weight.round_().to(torch.int8), scale.squeeze(1)
        self.bias = linear.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        x, scale = self._scaled(x, 127)
        x = self._product(x)
        x = torch.addcmul(self.bias, x, scale, out=x)
        return functional.gelu(x) if self.gelu else x

    def _product(self, x: Tensor) -> Tensor:
        return torch._int_mm(x.round_().to(torch.int8), self.weight.T).float().mul_(self.scale)

    def _scaled(self, x: Tensor, largest: int) -> tuple[Tensor, Tensor]:
        x = (x.reshape(-1, ROTATION) @ self.rotation).view(len(x), -1)
        extreme = torch.maximum(x.amax(dim=1, keepdim=True), -x.amin(dim=1, keepdim=True))
        scale = extreme.clamp_(min=1e-12) / largest
        return x.div_(scale), scale


class Avx2Int8Linear(Int8Linear):
    """The same without AVX-512 VNNI, where ``torch._int_mm`` falls back to a slow loop.

    AVX2 multiplies unsigned bytes by signed ones, and adds pairs of products in 16 bits. So the
    inputs are shifted by 128, and the weights give up a bit to keep the sums from saturating.
    """

    largest_weight = 63

    def __init__(self, linear: nn.Linear, gelu: bool) -> None:
        super().__init__(linear, gelu)
        self.unshift = -128 * self.weight.sum(dim=1) * self.scale
        self.zeros = torch.zeros(len(self.scale), dtype=torch.long)
        self.weight = torch.ops.onednn.qlinear_prepack(self.weight, None)

    def _product(self, x: Tensor) -> Tensor:
        weight = self.weight, self.scale, self.zeros
        output = 1.0, 0, torch.float32, "none", list[float](), ""
        x = x.add_(128.5).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise(x, 1.0, 0, *weight, self.unshift, *output)


def frozen_linear(linear: nn.Linear, precision: Precision, gelu: bool = False) -> nn.Module:
    if precision == "int8" and linear.in_features % ROTATION == 0:
        has = torch.cpu.get_capabilities() if linear.weight.is_cpu else {}
        narrow = has.get("avx2") and not has.get("avx512_vnni")
        return (Avx2Int8Linear if narrow else Int8Linear)(linear, gelu)
    return FloatLinear(linear, torch.bfloat16 if precision == "bf16" else torch.float32, gelu)
