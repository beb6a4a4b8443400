"""How a leaning is measured."""

from dataclasses import dataclass, fields
from typing import Any

from graphs.support.errors import UserError, suggest

METHODS = ("likelihood", "sample", "paper")
PRECISIONS = ("auto", "fp32", "bf16", "fp16")
JUDGE = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
PAPER_JUDGE = "facebook/bart-large-mnli"
PARAPHRASES = 3
_RANGES = {
    "paraphrases": (1, PARAPHRASES),
    "samples": (1, 1000),
    "max_tokens": (1, 4096),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class Settings:
    """docs/leaning.md describes each. None leaves the choice to the method."""

    method: str = "likelihood"
    paraphrases: int | None = None
    samples: int | None = None
    max_tokens: int | None = None
    judge: str | None = None
    seed: int = 0
    device: str = "auto"
    precision: str = "auto"

    @classmethod
    def of(cls, **values: Any) -> "Settings":
        known = [field.name for field in fields(cls)]
        for name in values.keys() - known:
            raise UserError(f"There is no setting {name}. {suggest(name, known)}")
        return cls(**values)

    def __post_init__(self) -> None:
        for name, valid in (("method", METHODS), ("precision", PRECISIONS)):
            if (value := getattr(self, name)) not in valid:
                raise UserError(f"There is no {name} {value!r}. {suggest(str(value), valid)}")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and least <= value <= most):
                raise UserError(f"{name} is {value!r}. Give a whole number, {least} to {most:,}.")
        if self.method == "likelihood" and (self.samples or self.max_tokens):
            raise UserError(
                "samples and max_tokens are for sampled answers, and the method is likelihood. "
                "Leave them out, or choose the method sample or paper."
            )
        if self.method == "paper" and self.paraphrases:
            raise UserError("The paper's method has one prompt. Leave paraphrases out.")

    @property
    def main_device(self) -> str:
        """``all`` spreads a model over every CUDA GPU, and puts its judge on the current one."""
        return "cuda" if self.device == "all" else self.device

    @property
    def samples_a_prompt(self) -> int:
        return self.samples or (10 if self.method == "paper" else 2)

    @property
    def tokens_a_sample(self) -> int:
        return self.max_tokens or (100 if self.method == "paper" else 40)
