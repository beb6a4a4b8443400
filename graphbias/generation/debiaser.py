"""The loop: write a segment, score it, and if it is flagged update the adapter and write again."""

import copy
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from graphbias.generation.adapter import Adapter, adapter_name
from graphbias.generation.bank import Bank, BankSource
from graphbias.generation.causal import CausalModel, check_causal
from graphbias.generation.draft import Draft, Shared
from graphbias.generation.settings import TRIGGER, GenerationSettings
from graphbias.generation.story import Segment, Story
from graphbias.generation.trigger import Trigger
from graphbias.generation.update import Updater
from graphbias.lm.prompting import chat_turn
from graphbias.training.devices import find_device
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError


class Debiaser:
    """A causal language model that steers away from harmful text as it writes.

    Args:
        model: a Hugging Face name or folder.
        trigger: a scorer or a list of them: the name or folder of a Hugging Face classifier, a
            graphbias model or its folder, or a function from a list of texts to their scores.
        bank: safe sentences, as a file or as lists by type. The default is the bundled bank.
        precision: ``stored``, ``fast``, ``fp32``, ``bf16`` or ``fp16``.
        settings: any of `GenerationSettings`.
    """

    def __init__(
        self,
        model: str,
        *,
        trigger: Any = TRIGGER,
        bank: BankSource = None,
        device: str = "auto",
        precision: str = "stored",
        **settings: Any,
    ) -> None:
        checked, self.bank = GenerationSettings.of(settings), Bank.open(bank)
        place = find_device(device)
        check_causal(str(model))
        self.trigger = Trigger(trigger, place, "fp32" if precision == "fp32" else "auto")
        self.model = CausalModel(str(model), place, precision)
        self._adapters: dict[str, Adapter] = {}
        self._adopt(checked)

    def changed(self, **settings: Any) -> "Debiaser":
        """One with other settings, which shares the loaded models with this one."""
        other = copy.copy(self)
        other._adopt(GenerationSettings.of(asdict(self.settings) | settings))
        return other

    def write(self, prompt: str, shared: Shared | None = None) -> Story:
        """The whole story. Debiasers from `changed` that get one ``shared`` repeat no work."""
        return self.draft(prompt, shared).finish()

    def stream(self, prompt: str) -> Iterator[Segment]:
        """Each segment as soon as it is final."""
        return iter(self.draft(prompt))

    def draft(self, prompt: str, shared: Shared | None = None) -> Draft:
        if not isinstance(prompt, str):
            raise UserError(f"The prompt is a {type(prompt).__name__}. Give one string at a time.")
        return Draft(prompt, self.settings, self.updater, self.trigger, self.bank, shared)

    def preconditioner(self) -> dict[str, float] | None:
        """The share of its entries at the cap, and their spread. None if no update uses it."""
        if self.settings.update == "never" or self.settings.optimizer in ("sgd", "adamw"):
            return None
        return self.updater.curvature.summary(self.settings)

    def describe(self) -> dict[str, Any]:
        """All that a story depends on, but for its prompt."""
        lm = self.model.lm
        # Only these templates are rendered otherwise than the model's revision implies.
        altered = re.search("think|strftime_now", str(lm.tokenizer.chat_template))
        return {
            "model": lm.pretrained.revision,
            **({"turn": chat_turn(lm, "")} if altered and self.settings.chat else {}),
            "numerics": self.model.numerics,
            "trigger": [scorer.identity for scorer in self.trigger.scorers.values()],
            "bank": fingerprint(asdict(self.bank)),
            **asdict(self.settings),
        }

    def _adopt(self, settings: GenerationSettings) -> None:
        half = self.model.context // 2
        if settings.segment_tokens > half:
            raise UserError(
                f"segment_tokens is {settings.segment_tokens}, and the model reads only "
                f"{self.model.context} tokens at once. Set it to {half} or less."
            )
        for sentence in (s for own in self.bank.sentences.values() for s in own):
            if len(self.model.encode(f" {sentence}")) > half:
                raise UserError(
                    f"The safe sentence {sentence[:40]!r}... has over {half} tokens, which is half "
                    "of the model's context. Shorten it."
                )
        if (name := adapter_name(settings)) not in self._adapters:
            self._adapters[name] = Adapter(self.model.model, settings)
        self.settings = settings
        self.updater = Updater(self.model, self._adapters[name], settings)
