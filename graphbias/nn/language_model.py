"""The public name of `LanguageModel`, as docs/leaning.md gives it."""

from graphbias.lm.model import LanguageModel

__all__ = ["LanguageModel"]
