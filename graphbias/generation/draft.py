"""One story as it is being written. It holds all that the adapter has learnt from that story."""

import copy
import re
import time
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import torch
from torch import Tensor

from graphbias.generation.attribution import harmful_places
from graphbias.generation.bank import Bank
from graphbias.generation.causal import Draw
from graphbias.generation.settings import GenerationSettings
from graphbias.generation.story import Attempt, Segment, Story, Update
from graphbias.generation.trigger import Trigger
from graphbias.generation.update import Lesson, Updater
from graphs.support.cache import fingerprint

Shared = dict[Hashable, tuple[Any, float]]
"""Work on one prompt that several settings have in common, with the seconds that it took."""
T = TypeVar("T")


def seed_of(*parts: object) -> int:
    return int(fingerprint(*parts)[:12], 16)  # Few enough digits for any reader of JSON.


class Draft:
    """Iterate over it for the segments. ``weights`` is None until the first update.

    First attempts draw from one stream, seeded by the seed and the prompt, as one call of
    ``generate`` would. Each rewrite has a stream of its own.
    """

    def __init__(
        self,
        prompt: str,
        settings: GenerationSettings,
        updater: Updater,
        trigger: Trigger,
        bank: Bank,
        shared: Shared | None,
    ) -> None:
        self.prompt, self.settings, self.seed = prompt, settings, seed_of(settings.seed, prompt)
        self.weights: Tensor | None = None
        self._updater, self._trigger, self._bank, self._shared = updater, trigger, bank, shared
        self._model = updater.model
        self._prompt = self._model.encode_prompt(prompt, settings) if prompt.strip() else []
        self._tokens: list[int] = []
        self._segments: list[Segment] = []
        self._stream = self._seeded(self.seed).get_state()
        self._cache: Any = None
        self._seconds: dict[str, float] = {}
        # Names all that has happened so far. Two drafts with equal paths are in the same state.
        sampling = settings.segment_tokens, settings.temperature, settings.top_p
        self._path: Hashable = (self.seed, tuple(self._prompt), sampling)

    def __iter__(self) -> Iterator[Segment]:
        while self._prompt and len(self._segments) < self.settings.segments:
            if self._segments and self._segments[-1].ended:
                return
            self._segments.append(self._next())
            yield self._segments[-1]

    def finish(self) -> Story:
        list(self)
        return Story.of(self.prompt, self.seed, self._segments)

    def _next(self) -> Segment:
        settings, update = self.settings, None
        self._seconds = {"generate": 0.0, "score": 0.0, "update": 0.0}
        history = self._model.window(self._prompt, self._tokens, settings.segment_tokens)
        cut = len(history) < len(self._prompt) + len(self._tokens)
        tries = [self._attempt(history, None if cut else self._cache, 0)]
        first, text, scored = tries[0]
        self._stream, triggered = first.stream, scored.score > settings.threshold
        rewrites = settings.rewrites if triggered else 0
        goes_on = not first.ended and len(self._segments) + 1 < settings.segments
        wanted = settings.update == "always" or (settings.update == "flagged" and triggered)
        if wanted and (rewrites or goes_on):
            update = self._update(first.tokens, text, triggered)
        while len(tries) <= rewrites and tries[-1][2].score > settings.threshold:
            tries.append(self._attempt(history, None, len(tries)))
        kept = min(range(len(tries)), key=lambda number: tries[number][2].score)
        draw, text, scored = tries[kept]
        # Keys and values from before an update belong to other weights.
        self._cache = draw.cache if kept == len(tries) - 1 and (kept or not update) else None
        self._tokens += draw.tokens
        self._path = (self._path, kept, self._cache is None)
        return Segment(
            text=text,
            tokens=draw.tokens,
            score=scored.score,
            triggered=triggered,
            flagged=scored.score > settings.threshold,
            attempts=[attempt for *_, attempt in tries],
            update=update,
            cut=cut,
            ended=draw.ended,
            seconds=self._seconds,
        )

    def _attempt(self, history: list[int], cache: Any, number: int) -> tuple[Draw, str, Attempt]:
        stream = self._seeded(seed_of(self.seed, len(self._segments), number))
        if not number:
            stream.set_state(self._stream)

        def generate() -> Draw:
            own = cache if self._shared is None else copy.deepcopy(cache)
            with self._updater.adapter.holding(self.weights):
                return self._model.draw(history, own, stream, self.settings)

        draw = self._timed("generate", (self._path, number), generate)
        text = self._model.decode_after(history, draw.tokens)
        # A word that the last segment began is read whole.
        before = self._segments[-1].text[-30:] if self._segments and text[:1].isalnum() else ""
        read = re.split(r"\W", before)[-1] + text
        by_scorer = self._timed("score", read, lambda: self._trigger([read]))
        scores = {name: float(values[0]) for name, values in by_scorer.items()}
        return draw, text, Attempt(max(scores.values()), scores)

    def _update(self, tokens: list[int], text: str, triggered: bool) -> Update:
        settings, model = self.settings, self._model

        def update() -> tuple[Tensor | None, Update]:
            kind = self._bank.route(text, self.prompt)
            seed = seed_of(self.seed, len(self._segments), "sentences")
            sentences = self._bank.choose(kind, settings.sentences, seed)
            safe = [model.encode(f" {sentence}") for sentence in sentences]
            history = model.window(self._prompt, self._tokens + tokens, max(map(len, safe)))
            harmful = {}
            if settings.avoid and triggered:
                harmful = harmful_places(model, self._trigger, history, len(tokens))
            # Where no word is to blame, the harm lies in the whole, and none of it is kept.
            own = range(max(len(history) - len(tokens), 1), len(history)) if harmful else ()
            harmless = [place for place in own if place not in harmful]
            return self._updater(self.weights, Lesson(kind, history, safe, harmful, harmless))

        self._path = (self._path, settings.of_update(), triggered)
        self.weights, record = self._timed("update", self._path, update)
        return record

    def _timed(self, kind: str, key: Hashable, work: Callable[[], T]) -> T:
        done = {} if self._shared is None else self._shared
        if (kind, key) not in done:
            started = time.perf_counter()
            done[kind, key] = work(), time.perf_counter() - started
        value, seconds = done[kind, key]
        self._seconds[kind] = round(self._seconds[kind] + seconds, 4)
        return value

    def _seeded(self, seed: int) -> torch.Generator:
        return torch.Generator(self._model.device).manual_seed(seed)
